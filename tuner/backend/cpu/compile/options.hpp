#pragma once

#include <string>
#include <vector>

#include "tuner/backend/cpu/compile/toolchain.hpp"

namespace tuner::cpu {

// What NVRTC's flags mean for the host compiler.
struct HostOptions {
  Arguments flags;
  std::string directives;  // For -D, -U and --pre-include; they go after the prelude.
};

// Throws CompileFailure for an option that NVRTC would not know.
HostOptions translate_options(const std::vector<std::string>& options, bool for_clang);

}  // namespace tuner::cpu
