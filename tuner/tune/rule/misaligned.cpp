#include "tuner/tune/rule/misaligned.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/planning/alignment.hpp"

namespace tuner {

std::optional<LeastAligned> least_aligned(const RuleJob& job, ShapeSearch& search) {
  constexpr std::size_t most_compiled = 24;
  if (job.session.capabilities().runs_on_host) return std::nullopt;  // It has no PTX to tell by.
  const TimeTable& table = search.table();
  std::vector<double> totals(table.columns());
  for (const std::vector<double>& row : table.costs())
    std::ranges::transform(totals, row, totals.begin(), std::plus());
  std::vector<std::size_t> by_cost(table.columns());
  std::iota(by_cost.begin(), by_cost.end(), 0);
  std::erase_if(by_cost, [&](std::size_t column) {
    return std::ranges::all_of(
        table.rows, [&](const auto& row) { return table.time(row, column) == TimeTable::never; });
  });
  std::ranges::stable_sort(by_cost, {}, [&](std::size_t column) { return totals[column]; });

  const TimeTable::Row& first = table.rows.front();
  const auto shape = search.open(first.shape.problem);
  shape->evaluator->prepare();
  VariantQueue& variants = shape->evaluator->variants();
  std::vector<std::pair<std::size_t, VariantQueue::Handle>> probes;
  if (!table.is_banned(first.default_column))
    probes.emplace_back(first.default_column, variants.default_variant());
  std::set<std::pair<std::size_t, std::string>> values;
  for (const std::size_t column : by_cost) {
    const Configuration& configuration = table.configuration(column);
    const std::size_t before = values.size();
    for (std::size_t param = 0; param < configuration.size(); ++param) {
      if (job.kt.params[param].reaches_code) values.emplace(param, configuration[param].text);
    }
    if (values.size() > before && probes.size() < most_compiled)
      probes.emplace_back(column, variants.request_alone(configuration));
  }
  std::optional<LeastAligned> least;
  for (const auto& probe : probes) {
    const Variant& variant = *probe.second;
    job.session.loop().run_until([&] { return variant.state != Variant::State::compiling; });
    if (variant.state != Variant::State::ok) continue;
    const std::size_t alignment = alignment_for(job.kt, job.session.device().arch, variant.ptx);
    if (!least || alignment < least->alignment) least = {probe.first, alignment};
  }
  return least && least->column != first.default_column ? least : std::nullopt;
}

}  // namespace tuner
