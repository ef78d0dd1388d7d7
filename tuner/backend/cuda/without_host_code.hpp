#pragma once

#include "tuner/backend/compiler.hpp"

namespace tuner {

// For NVRTC and the cpu device, which have no CUDA runtime: blanks out the host's headers, and each
// declaration that device code does not need. All else keeps its line and column.
// Returns whether there was any.
bool remove_host_code(Program& program);

// Whether the first error is of a missing name or header, or of a __host__ function. Any other may
// be meant to stop the compile, even in a declaration that nothing uses.
bool may_be_about_host_code(std::string_view log);

}  // namespace tuner
