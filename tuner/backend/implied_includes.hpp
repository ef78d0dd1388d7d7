#pragma once

#include <string>
#include <string_view>

#include "tuner/language/instance.hpp"

namespace tuner {

// #include lines for the types and constants that an instance uses without including them, as nvcc
// or a directive lets it: `__half`, `uint32_t`, `INFINITY`. `more_code` is compiled with it.
std::string implied_includes(const Instance& instance, std::string_view more_code = {});

}  // namespace tuner
