#include "tuner/report/explain/figures.hpp"

#include <algorithm>

#include "tuner/report/explain/ceilings.hpp"
#include "tuner/results/work.hpp"

namespace tuner {

Figures figures_of(double time_us, const Work& work,
                   const std::optional<ReferenceTimes>& reference_times, std::size_t launches,
                   const DeviceInfo& device) {
  const auto billions_a_second = [](double count, double us) { return count / us / 1000; };
  const ReferenceTimes plain = reference_times.value_or(ReferenceTimes{});
  Figures figures{time_us, work};
  if (work.bytes() > 0) {
    figures.memory = {billions_a_second(work.bytes(), time_us), peak_gb_per_s(device),
                      plain.gb_per_s};
    if (plain.memory_us)
      figures.memory->reachable = billions_a_second(work.bytes(), *plain.memory_us);
  }
  if (work.flops > 0) {
    figures.compute = {billions_a_second(work.flops, time_us),
                       peak_gflop_per_s(device, work.precision, plain.gflop_per_s),
                       plain.gflop_per_s};
    if (plain.gflop_per_s) {
      const double one_launch_us = plain.launch_us / std::max<std::size_t>(launches, 1);
      const double arithmetic_us = work.flops / *plain.gflop_per_s / 1000;
      figures.compute->reachable = billions_a_second(work.flops, one_launch_us + arithmetic_us);
    }
  }
  if (figures.memory && figures.compute) figures.intensity = work.flops / work.bytes();
  for (const std::optional<Rate>& rate : {figures.memory, figures.compute}) {
    if (!rate || !rate->theoretical) continue;
    figures.peak_fraction =
        std::max(figures.peak_fraction.value_or(0), rate->achieved / *rate->theoretical);
  }
  return figures;
}

Figures figures_of(const Template& kt, const Problem& tuned, const Verdict& verdict,
                   const DeviceInfo& device) {
  const Instance instance{kt, tuned, verdict.configuration};
  Figures figures = figures_of(
      verdict.timing.value, work_of(instance, verdict.interface, device), verdict.reference_times,
      launch_count(launches_of(instance, verdict.interface, device)), device);
  if (verdict.by_default.timing)
    figures.gain = verdict.by_default.timing->value / verdict.timing.value;
  return figures;
}

std::vector<Configuration> ties_of(const Verdict& verdict) {
  const auto score = [&](std::size_t index) {
    Metric metric = verdict.finalists[index][metric_of(verdict.objective)];
    // Three samples can agree better than the meter deserves.
    if (verdict.objective != Objective::time) metric.noise = std::max(metric.noise, 0.005);
    return metric;
  };
  std::vector<Configuration> ties;
  for (std::size_t index = 1; index < verdict.finalists.size(); ++index) {
    if (score(index).ties_with(score(0))) ties.push_back(verdict.finalists[index].configuration);
  }
  return ties;
}

double LaunchFacts::blocks() const {
  return static_cast<double>(geometry.grid[0]) * geometry.grid[1] * geometry.grid[2];
}

double LaunchFacts::threads() const {
  return blocks() * geometry.block[0] * geometry.block[1] * geometry.block[2];
}

std::int64_t launch_count(const std::vector<LaunchFacts>& launches) {
  std::int64_t count = 0;
  for (const LaunchFacts& launch : launches) count += launch.count;
  return count;
}

std::vector<LaunchFacts> launches_of(const Instance& instance, const Interface& interface,
                                     const DeviceInfo& device) {
  std::vector<LaunchFacts> launches;
  for (const Plan::Launch& launch :
       Planner(instance, interface, device).plan(Planner::EmptyGrid::skip).launches) {
    const CompiledKernel& kernel = interface.kernels.at(launch.line).compiled;
    launches.push_back({instance.expand(instance.kt.launches[launch.line].kernel.text),
                        launch.geometry, kernel, occupancy(device, kernel, launch.geometry),
                        launch.count});
  }
  return launches;
}

}  // namespace tuner
