#include "tuner/import/recordings/summary_rows.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/support/cell_text.hpp"
#include "tuner/support/text.hpp"

namespace tuner::formats {
namespace {

bool is_number_cell(const Cell& cell) {
  return parse_real(replace_all(cell.text, ",", ".")).has_value();
}

// As a label in any language is written, and as a param's value seldom is.
bool is_capitalised(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  return first >= 0x80 || (first >= 'A' && first <= 'Z');
}

}  // namespace

bool is_summary_label(std::string_view text) {
  static const std::vector<std::string_view> labels = split(
      "min minimum max maximum mean avg average geomean median sum total totals subtotal count std "
      "stdev stddev deviation variance best worst fastest slowest optimum overall summary",
      ' ');
  std::string words = lowercase(text);
  std::ranges::replace_if(
      words,
      [](char each) { return std::string_view(":.()").find(each) != std::string_view::npos; }, ' ');
  return std::ranges::any_of(split(words, ' '), [](std::string_view word) {
    return std::ranges::count(labels, word) != 0;
  });
}

void SummaryRows::add(std::span<const Cell* const> cells, std::optional<double> time_ms) {
  const bool is_first = columns_.empty();
  columns_.resize(cells.size());
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const Cell& cell = *cells[at];
    Column& column = columns_[at];
    if (cell.text.empty()) continue;
    if (is_number_cell(cell)) {
      column.has_numbers = true;
      continue;
    }
    if (is_first) column.lists_operations = is_summary_label(cell.text);
    Word& word = column.words[cell.text];
    if (word.rows == 0) word = {cell, time_ms && is_statistic(*time_ms)};
    ++word.rows;
  }
  if (!time_ms || !(*time_ms > 0) || !std::isfinite(*time_ms)) return;
  least_ = times_++ == 0 ? *time_ms : std::min(least_, *time_ms);
  most_ = std::max(most_, *time_ms);
  sum_ += *time_ms;
}

std::optional<Cell> SummaryRows::find() const {
  std::optional<Cell> found;
  for (const Column& column : columns_) {
    for (const auto& [text, word] : column.words) {
      const bool is_label = is_summary_label(text);
      const bool is_alone = word.rows == 1;
      const bool is_summary =
          column.has_numbers ? (is_label && (is_alone || word.sums_up)) ||
                                   (is_capitalised(text) && is_alone && word.sums_up)
                             : is_label && is_alone && word.sums_up && !column.lists_operations;
      if (is_summary && (!found || word.first.line < found->line)) found = word.first;
    }
  }
  return found;
}

bool SummaryRows::is_statistic(double time_ms) const {
  constexpr double rounding = 2e-3;
  return times_ >= 2 &&
         std::ranges::any_of(
             std::initializer_list<double>{least_, most_, sum_, sum_ / times_},
             [&](double each) { return std::abs(time_ms - each) <= rounding * each; });
}

}  // namespace tuner::formats
