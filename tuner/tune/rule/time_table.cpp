#include "tuner/tune/rule/time_table.hpp"

#include <algorithm>

namespace tuner {
namespace {

constexpr double tolerable_loss = 0.07;

// The column that leaves the least cost if it joins `chosen`, and that cost.
std::pair<std::size_t, double> best_addition(const Costs& costs,
                                             const std::vector<std::size_t>& chosen) {
  std::vector<double> totals(costs.front().size());
  for (const std::vector<double>& row : costs) {
    double least = TimeTable::never;
    for (const std::size_t column : chosen) least = std::min(least, row[column]);
    for (std::size_t column = 0; column < row.size(); ++column)
      totals[column] += std::min(least, row[column]);
  }
  const auto best = std::ranges::min_element(totals);
  return {best - totals.begin(), *best};
}

}  // namespace

std::vector<std::size_t> cheapest_columns(const Costs& costs, std::size_t most,
                                          double least_saving) {
  std::vector<std::size_t> chosen;
  double total = TimeTable::never;
  while (chosen.size() < most) {
    const auto [column, with_it] = best_addition(costs, chosen);
    if (!chosen.empty() && with_it >= total - least_saving) break;
    chosen.push_back(column);
    total = with_it;
  }
  // The first were chosen to serve every row, and may now be bettered or spared.
  for (std::size_t turns = 2 * chosen.size(); turns > 0 && chosen.size() > 1; --turns) {
    chosen.erase(chosen.begin());
    const std::size_t column = best_addition(costs, chosen).first;
    if (std::ranges::count(chosen, column) == 0) chosen.push_back(column);
  }
  return chosen;
}

std::size_t TimeTable::column_of(const Configuration& configuration) {
  std::string key;
  for (const Literal& value : configuration) key.append(value.text).append("\n");
  const auto [entry, is_new] = index_.try_emplace(std::move(key), columns_.size());
  if (is_new) columns_.push_back(configuration);
  return entry->second;
}

double TimeTable::time(const Row& row, std::size_t column) const {
  const auto found = row.times.find(column);
  if (found == row.times.end() || is_banned(column)) return never;
  return found->second;
}

double TimeTable::best_time(const Row& row) const {
  double best = never;
  for (const auto& [column, time_us] : row.times) {
    if (!is_banned(column)) best = std::min(best, time_us);
  }
  return best;
}

Costs TimeTable::costs() const {
  Costs costs;
  for (const Row& row : rows) {
    const auto cost_of = [&](double ratio) {
      return row.shape.weight * (ratio - 1 + (2 * std::max(ratio - 1 - tolerable_loss, 0.0)));
    };
    const double best = best_time(row);
    // Where a variant cannot run, the default may have to.
    const double by_default = time(row, row.default_column);
    const double worst = 4 + (4 * (by_default == never ? 4 : by_default / best));
    std::vector<double>& own = costs.emplace_back(columns(), cost_of(2 * worst));
    for (const auto& [column, time_us] : row.times) {
      if (time(row, column) != never) own[column] = cost_of(std::min(time_us / best, worst));
    }
    for (const std::size_t column : banned_) own[column] = never;
  }
  return costs;
}

}  // namespace tuner
