#pragma once

#include "tuner/backend/compiler.hpp"

namespace tuner {

// For NVRTC and the cpu device, which have no CUDA runtime: blanks out the host's headers, and each
// declaration that device code does not need. All else keeps its line and column.
void remove_host_code(Program& program);

}  // namespace tuner
