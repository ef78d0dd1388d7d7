#include "tuner/api/choice.hpp"

#include <algorithm>

#include "tuner/report/explain/figures.hpp"

namespace tuner {

runtime::Macros named_values(std::span<const Macro> macros, std::span<const Literal> values) {
  runtime::Macros named;
  for (std::size_t at = 0; at < macros.size(); ++at) named[macros[at].name] = values[at].text;
  return named;
}

runtime::Choice choice_of(const Instance& instance, const Interface& interface,
                          const DeviceInfo& device) {
  const Plan plan = Planner(instance, interface, device).plan(Planner::EmptyGrid::skip);
  runtime::Choice choice{.device = device.name,
                         .params = named_values(instance.kt.params, instance.configuration),
                         .workspace_bytes = launch::place_scratch(plan.schedule, plan, 0, nullptr)};
  for (const Plan::Launch& planned : plan.launches) {
    runtime::Choice::Launch& launch = choice.launches.emplace_back();
    launch.kernel = instance.expand(instance.kt.launches[planned.line].kernel.text);
    std::ranges::copy(planned.geometry.grid, launch.grid.begin());
    std::ranges::copy(planned.geometry.block, launch.block.begin());
    launch.shared_bytes = planned.geometry.shared_bytes;
  }
  return choice;
}

void add_figures(runtime::Choice& choice, const Template& kt, const Problem& tuned,
                 const Verdict& verdict, const DeviceInfo& device) {
  const Figures figures = figures_of(kt, tuned, verdict, device);
  choice.tuned_sizes = tuned.sizes;
  choice.time_us = verdict.timing.value;
  choice.noise = verdict.timing.noise;
  if (figures.memory) choice.gb_per_s = figures.memory->achieved;
  if (figures.compute) choice.gflop_per_s = figures.compute->achieved;
  choice.peak_fraction = figures.peak_fraction;
}

runtime::Explanation explanation_of(const report::Document& document) {
  return {document.text, json_text(document.json)};
}

runtime::TuneResult public_result(const Template& kt, const TuningResult& result,
                                  std::vector<runtime::Explanation>* explanations) {
  if (explanations != nullptr)
    explanations->push_back(explanation_of(report::document_of(kt, result)));
  runtime::TuneResult shown{.device = result.device.name,
                            .size_names = kt.sizes,
                            .sizes = result.problem.sizes,
                            .fixed = named_values(kt.fixed, result.problem.fixed),
                            .measured = result.measured,
                            .reused = result.reused};
  if (const auto& verdict = result.verdict) {
    shown.best =
        choice_of({kt, result.problem, verdict->configuration}, verdict->interface, result.device);
    add_figures(*shown.best, kt, result.problem, *verdict, result.device);
  }
  for (const Evaluation& each : result.evaluations) {
    shown.variants.push_back({named_values(kt.params, each.configuration),
                              std::string(name_of(each.outcome.status)), each.time_us(),
                              each.outcome.message});
  }
  return shown;
}

}  // namespace tuner
