#pragma once

// Tests the tests: a check that zeros, idling or another input's answer would pass shows nothing.

#include <optional>
#include <string>
#include <vector>

#include "tuner/tune/checks/trials.hpp"

namespace tuner {

// Those of the tuned problem that are not so by design.
std::vector<BlindSpot> blind_spots_of(const Trials& trials);

// Checks to the last bits where no other data or size has closed a blind spot. Returns why there
// can be no verdict, if even that cannot tell.
std::optional<std::string> close_blind_spots(Trials& trials, Candidates candidates);

}  // namespace tuner
