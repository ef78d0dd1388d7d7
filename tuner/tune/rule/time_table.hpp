#pragma once

#include <limits>
#include <map>
#include <set>
#include <vector>

#include "tuner/planning/shape_set.hpp"

namespace tuner {

// For each of some shapes, what it would cost to run each of some configurations there.
using Costs = std::vector<std::vector<double>>;

// At most `most` columns, such that the rows' cheapest among them cost little in all. Each but the
// first saves `least_saving` or more.
std::vector<std::size_t> cheapest_columns(const Costs& costs, std::size_t most,
                                          double least_saving);

// What the search has measured: a row for each shape, and a column for each configuration.
class TimeTable {
 public:
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Row {
    Shape shape;
    std::map<std::size_t, double> times;  // By column. `never` for one that cannot run there.
    std::size_t default_column = 0;
  };

  std::size_t column_of(const Configuration& configuration);
  [[nodiscard]] const Configuration& configuration(std::size_t column) const {
    return columns_[column];
  }
  [[nodiscard]] std::size_t columns() const { return columns_.size(); }
  // What is wrong at one shape serves at none. Returns whether that is news.
  bool ban(std::size_t column) { return banned_.insert(column).second; }
  [[nodiscard]] bool is_banned(std::size_t column) const { return banned_.contains(column); }

  // These are `never` where there is no time to use.
  [[nodiscard]] double time(const Row& row, std::size_t column) const;
  [[nodiscard]] double best_time(const Row& row) const;
  // The loss by the weight. A large loss counts extra, and one that is not known still more.
  [[nodiscard]] Costs costs() const;

  std::vector<Row> rows;

 private:
  std::vector<Configuration> columns_;
  std::map<std::string, std::size_t> index_;
  std::set<std::size_t> banned_;
};

}  // namespace tuner
