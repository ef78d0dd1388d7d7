#pragma once

#include <memory>

#include "tuner/backend/device.hpp"

namespace tuner {

// Cheap: starts no threads.
DeviceInfo cpu_info();

// Runs the images that the host compiler makes. It handles the process's fault signals.
std::unique_ptr<Device> open_cpu_device();

}  // namespace tuner
