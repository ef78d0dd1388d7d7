#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tuner/support/csv.hpp"

namespace tuner::formats {

// Whether it is a label such as "Min", "Grand total" or "avg:".
bool is_summary_label(std::string_view text);

// Finds a row that sums up the others, as a spreadsheet or a data frame adds. A label alone does
// not make one, since `max` or `auto` may be the value of a param.
class SummaryRows {
 public:
  // Takes in each row, in order: the cells that could hold a label, and its time.
  void add(std::span<const Cell* const> cells, std::optional<double> time_ms);
  // The label of the first such row.
  [[nodiscard]] std::optional<Cell> find() const;

 private:
  struct Word {
    Cell first;
    bool sums_up = false;  // Whether its first time is a statistic of those above.
    std::size_t rows = 0;
  };
  struct Column {
    bool has_numbers = false;
    bool lists_operations = false;  // It opens with a label, as `OP = sum, min, max` does.
    std::map<std::string, Word, std::less<>> words;
  };

  [[nodiscard]] bool is_statistic(double time_ms) const;

  std::vector<Column> columns_;
  std::size_t times_ = 0;
  double least_ = 0;
  double most_ = 0;
  double sum_ = 0;
};

}  // namespace tuner::formats
