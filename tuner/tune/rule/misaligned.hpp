#pragma once

#include "tuner/tune/rule/shape_search.hpp"

namespace tuner {

struct LeastAligned {
  std::size_t column = 0;
  std::size_t alignment = 1;
};

// The configuration that asks least of the pointers, among the best with each value of each param.
// Empty if the default asks no more.
std::optional<LeastAligned> least_aligned(const RuleJob& job, ShapeSearch& search);

}  // namespace tuner
