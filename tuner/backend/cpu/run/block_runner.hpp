#pragma once

#include "tuner/backend/cpu/run/launch.hpp"

namespace tuner::cpu {

// Runs blocks of the launch until none is left. For the threads of a ThreadPool.
void run_blocks(Launch& launch, std::size_t host_thread);

}  // namespace tuner::cpu
