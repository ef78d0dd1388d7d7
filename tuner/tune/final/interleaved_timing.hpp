#pragma once

#include <span>
#include <string>
#include <vector>

#include "tuner/results/verdict.hpp"
#include "tuner/tune/device_session.hpp"

namespace tuner {

Metric summarize(std::vector<double> samples);

struct TimedVariant {
  const Runnable* runnable = nullptr;
  double expected_us = 0;
  Metric timing;
  std::map<std::string, Metric> other_metrics;
  Outcome outcome;
  bool competes = true;  // If not, it neither leads nor is dropped for lagging.
};

struct InterleavedTiming {
  std::string l2_method;
  std::string warning;  // If the GPU stayed disturbed.
};

// Times the variants in turn, round after round, so that drift affects all alike. If the GPU is
// disturbed meanwhile, it starts over a few times. It stops at the first variant that fails.
InterleavedTiming time_interleaved(DeviceSession& session, std::span<TimedVariant> variants);

}  // namespace tuner
