#pragma once

#include "tuner/tune/checks/trials.hpp"

namespace tuner {

// Checks the winner, which comes first, and the default at ever larger sizes: once well above the
// tuned one, and then as far as memory and a short time allow.
void try_larger_sizes(Trials& trials, Candidates candidates);

}  // namespace tuner
