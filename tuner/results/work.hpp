#pragma once

#include "tuner/planning/planner.hpp"
#include "tuner/results/readings.hpp"

namespace tuner {

// A `bytes` line is split into reads and writes as the buffers are. A `flops` line that names no
// precision has that of the widest floating-point buffer, or on tensor cores that of its inputs.
Work work_of(const Instance& instance, const Interface& interface, const DeviceInfo& device);

// What `bytes` defaults to: in + out + 2 x inout.
double buffer_bytes(const Instance& instance, const Interface& interface, const DeviceInfo& device);

// Whether the source has an instruction of theirs.
bool names_tensor_cores(const Template& kt);

}  // namespace tuner
