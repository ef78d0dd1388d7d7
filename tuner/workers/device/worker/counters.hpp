#pragma once

#include "tuner/workers/device/worker/timer.hpp"

namespace tuner {

// The mean over a batch of runs that is laid out as a timed one. Throws Unavailable, saying why
// they cannot be read.
Counters read_counters(const DeviceContext& context, Timer& timer, const Runner& runner,
                       double expected_us);

}  // namespace tuner
