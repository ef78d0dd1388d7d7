#pragma once

#include "tuner/planning/device_info.hpp"

namespace tuner {

// These start the driver, but no context. They throw Unavailable.
int gpu_count();
DeviceInfo gpu_info(int ordinal);

// Whether this process uses that GPU itself, as a caller of libtuner may. It loads no driver.
bool has_own_context(const std::string& uuid);
// Throws Unavailable if that keeps any other process off the GPU. It loads no driver either.
void require_room_for_worker(int ordinal);

}  // namespace tuner
