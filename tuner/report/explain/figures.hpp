#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/planning/device_limits.hpp"
#include "tuner/results/verdict.hpp"

namespace tuner {

// A verdict's speed beside its ceilings, in GB/s or in GFLOP/s.
struct Rate {
  double achieved = 0;
  std::optional<double> theoretical;
  std::optional<double> measured;   // By a plain kernel at a large size.
  std::optional<double> reachable;  // By a plain kernel at this size.
};

// What a verdict's time amounts to.
struct Figures {
  double time_us = 0;
  Work work;
  std::optional<Rate> memory;       // Empty if it moves no bytes.
  std::optional<Rate> compute;      // Empty if it declares no flops.
  std::optional<double> intensity;  // Flops for each byte.
  // Of the theoretical ceiling that it is nearer to.
  std::optional<double> peak_fraction;
  std::optional<double> gain;  // The default's time over the winner's.
};

Figures figures_of(const Template& kt, const Problem& tuned, const Verdict& verdict,
                   const DeviceInfo& device);
// All of them but the gain. `launches` is the number in one run.
Figures figures_of(double time_us, const Work& work,
                   const std::optional<ReferenceTimes>& reference_times, std::size_t launches,
                   const DeviceInfo& device);

// The other finalists that are within noise of the winner, in its objective.
std::vector<Configuration> ties_of(const Verdict& verdict);

struct LaunchFacts {
  std::string kernel;  // As the template names it, with params filled in.
  Geometry geometry;
  CompiledKernel compiled;
  Occupancy occupancy;
  std::int64_t count = 1;

  [[nodiscard]] double blocks() const;
  [[nodiscard]] double threads() const;  // Of the whole grid.
};

// With their repeats.
std::int64_t launch_count(const std::vector<LaunchFacts>& launches);

// The launches of one run.
std::vector<LaunchFacts> launches_of(const Instance& instance, const Interface& interface,
                                     const DeviceInfo& device);

}  // namespace tuner
