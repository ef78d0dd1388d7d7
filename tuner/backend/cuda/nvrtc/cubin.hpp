#pragma once

#include <string_view>

#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"

namespace tuner {

// Fills in the identity, launch bounds, cluster and barriers of the kernels in `image`, all given.
void inspect_cubin(std::string_view image, KernelResources& kernels);

}  // namespace tuner
