#pragma once

#include "tuner/results/readings.hpp"
#include "tuner/tune/tune.hpp"

namespace tuner {

struct Peak {
  DeviceInfo device;
  Ceilings ceilings;
  bool reused = false;
};

// The ceilings of `options.device`, from the cache if they were measured undisturbed and with this
// driver, unless `options.force` is set. Throws Unavailable.
Peak find_peak(storage::Cache& cache, const TuneOptions& options, const Observer& observer);

}  // namespace tuner
