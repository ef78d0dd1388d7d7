#pragma once

#include <string_view>

#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"

namespace tuner {

// Fills in the identity, launch bounds and barriers of each kernel in `image`; all are given.
void inspect_cubin(std::string_view image, KernelResources& kernels);

}  // namespace tuner
