#pragma once

#include "tuner/support/embedded_file.hpp"

namespace tuner {

// The files in device_code/.
std::span<const EmbeddedFile> compile_device_code();

}  // namespace tuner
