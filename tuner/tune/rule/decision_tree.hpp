#pragma once

#include "tuner/tune/rule/time_table.hpp"

namespace tuner {

struct Leaf {
  Region region;
  std::size_t column = 0;
};

// Shapes to tell apart, and the tests that may do it: of a size against a number or a multiple.
struct TreeInput {
  std::vector<std::vector<std::int64_t>> sizes;  // For each row of `costs`.
  Costs costs;
  Region bounds;
  std::vector<std::size_t> axes;
  std::vector<std::int64_t> multiples;
  std::size_t most_columns = 1;
  double least_saving = 0;         // For one more region or column.
  std::size_t estimated_rows = 0;  // The last so many. Each region has one of the others.
};

// A few regions that fill the bounds without overlap, and the column for each.
std::vector<Leaf> fit_regions(const TreeInput& input);

}  // namespace tuner
