#pragma once

#include "tuner/backend/cuda/energy_meter.hpp"
#include "tuner/workers/device/worker/timer.hpp"

namespace tuner {

// One sample of what the whole card draws for a run, when runs follow each other without a pause.
// It takes about half a second, or twice that if `inout` buffers must be restored.
Energy measure_energy(const DeviceContext& context, const EnergyMeter& meter, Timer& timer,
                      const Runner& runner, double expected_us);

}  // namespace tuner
