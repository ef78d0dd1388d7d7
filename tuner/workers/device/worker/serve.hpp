#pragma once

#include <span>
#include <string>

namespace tuner {

// The main function of the process that owns a device, given the arguments after "worker device".
[[noreturn]] void serve_device(std::span<const std::string> arguments);

}  // namespace tuner
