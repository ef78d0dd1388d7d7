#pragma once

#include <optional>
#include <vector>

#include "tuner/report/explain/figures.hpp"

namespace tuner {

// All that a diagnosis is drawn from.
struct Evidence {
  DeviceInfo device;
  Figures figures;
  double buffer_bytes = 0;  // What `bytes` defaults to.
  bool warm_l2 = false;
  std::vector<LaunchFacts> launches;
  std::optional<ReferenceTimes> reference_times;
  std::optional<Counters> counters;

  // The launch with the most threads. There must be one.
  [[nodiscard]] const LaunchFacts& main_launch() const;
  // The share of the device's threads that its grid would occupy, were there no other limit.
  [[nodiscard]] double grid_fill() const;
  // From the counters, each as a share of what the device can do in the run's time.
  [[nodiscard]] std::optional<double> dram_load() const;
  [[nodiscard]] std::optional<double> issue_load() const;
  // The microbenchmarks' times for the declared work; 0 where there is none.
  [[nodiscard]] double memory_floor_us() const;
  [[nodiscard]] double compute_floor_us() const;
};

Evidence evidence_of(const Template& kt, const Problem& tuned, const Verdict& verdict,
                     const DeviceInfo& device);

// The share of the sectors' bytes that the threads asked for. Empty if there were no accesses.
std::optional<double> coalescing(const Counters::Accesses& accesses);

}  // namespace tuner
