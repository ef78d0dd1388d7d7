#pragma once

#include <span>
#include <vector>

#include "tuner/tune/final/interleaved_timing.hpp"

namespace tuner {

// Throws Unavailable if the objective is energy and the device is the CPU.
void require_objective(const DeviceSession& session);

// Adds the energy and the power of each, measured in turn, round after round. It stops at the first
// that fails. Throws Unavailable if the GPU has no meter.
void measure_energies(DeviceSession& session, std::span<TimedVariant> variants);

}  // namespace tuner
