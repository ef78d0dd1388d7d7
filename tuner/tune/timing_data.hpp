#pragma once

#include "tuner/tune/evaluator.hpp"

namespace tuner {

// Positive numbers switch fewer bits than real data do, and take one side of each branch. So the
// inputs with no INIT are timed on signed ones, if the oracle and the default agree on those.
// Returns whether they do.
bool time_on_signed_data(const Job& job, DeviceSession& session, Evaluator& evaluator);

}  // namespace tuner
