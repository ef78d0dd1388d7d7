#pragma once

#include "tuner/workers/device/worker/problem_buffers.hpp"

namespace tuner {

// It loads a copy of the code for itself, whose variables no other request sees.
Outcome check_races(const DeviceContext& context, ProblemBuffers& problem_buffers,
                    const request::CheckRaces& request);

}  // namespace tuner
