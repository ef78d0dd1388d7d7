#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// The errors in NVRTC's log, in the form `file:line:col: error: …`, without warnings or chatter.
std::string errors_in(std::string_view log);

// What `ptxas -v` says of each kernel, by symbol.
using KernelResources = std::map<std::string, CompiledKernel, std::less<>>;
KernelResources resources_in(std::string_view log);

}  // namespace tuner
