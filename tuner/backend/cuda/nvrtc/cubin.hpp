#pragma once

#include <string_view>

#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"

namespace tuner {

// Fills in the identity and the launch bounds of every kernel in `image`, all of which are given.
void inspect_cubin(std::string_view image, KernelResources& kernels);

}  // namespace tuner
