#pragma once

#include "tuner/workers/device/worker/batch.hpp"

namespace tuner {

// For one problem and its winner's plan. It takes 10 to 20 ms.
ReferenceTimes measure_reference_times(const DeviceContext& context, const Batching& batching,
                                       const request::MeasureReferenceTimes& request);

// Throws Unavailable if too little of the device's memory is free.
Ceilings measure_ceilings(const DeviceContext& context, const request::MeasureCeilings& request);

}  // namespace tuner
