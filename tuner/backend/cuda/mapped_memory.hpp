#pragma once

#include <cuda.h>

#include <memory>

#include "tuner/backend/device.hpp"

namespace tuner {

// GPU memory mapped into the middle of a much larger reserved range of addresses.
std::unique_ptr<Memory> map_gpu_memory(CUdevice device, std::size_t least_bytes);

}  // namespace tuner
