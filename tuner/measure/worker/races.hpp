#pragma once

#include "tuner/measure/worker/testbed.hpp"

namespace tuner {

// It loads a copy of the code for itself, whose variables no other request sees.
Outcome check_races(const Bench& bench, Testbed& testbed, const request::CheckRaces& request);

}  // namespace tuner
