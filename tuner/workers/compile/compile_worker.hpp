#pragma once

#include <span>
#include <string>

namespace tuner {

// The main function of a pool's process, given the arguments after "worker compile".
[[noreturn]] void serve_compiles(std::span<const std::string> arguments);

}  // namespace tuner
