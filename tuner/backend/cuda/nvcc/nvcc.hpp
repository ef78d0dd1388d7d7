#pragma once

#include <optional>
#include <string>

#include "tuner/language/template.hpp"

namespace tuner {

// $CUDACXX, else the one beside NVRTC, else the one on the PATH. Throws Unavailable.
std::string find_nvcc();
bool has_nvcc();

// What compiles the template for a GPU: "NVRTC 13.0", or with host code "NVRTC 13.0 or nvcc 13.0".
// Throws Unavailable.
std::string gpu_compiler_version(const Template& kt);

}  // namespace tuner
