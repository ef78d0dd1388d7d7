#pragma once

#include <memory>

#include "tuner/backend/device.hpp"

namespace tuner {

// Starts a context, which lasts as long as the process. Throws Unavailable.
std::unique_ptr<Device> open_gpu(int ordinal);

}  // namespace tuner
