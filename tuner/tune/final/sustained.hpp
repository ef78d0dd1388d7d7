#pragma once

#include <span>

#include "tuner/tune/final/interleaved_timing.hpp"

namespace tuner {

// Whether a short spell of running it drives the card to its power limit.
bool reaches_power_limit(DeviceSession& session, const TimedVariant& timed);

// Adds each one's time on a card that has been busy for seconds. It stops at the first that fails.
void measure_sustained(DeviceSession& session, std::span<TimedVariant> variants);

}  // namespace tuner
