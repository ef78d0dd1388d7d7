#pragma once

#include <string_view>

#include "tuner/backend/compiler.hpp"
#include "tuner/language/instance.hpp"

namespace tuner {

// The source as a shared library, with an entry of host_calls.hpp for each line that calls a host
// function.
Program host_program(const Instance& defaults, std::string_view arch);

// Whether that failed for want of nvcc, a header or a library, which another machine may have.
bool lacks_dependency(const Binary& failed);

}  // namespace tuner
