#pragma once

#include <string>

#include "tuner/language/template.hpp"

namespace tuner {

// What a result depends on besides its key and the compiler's version: the libraries that the
// template includes from the compiler's own folders, such as /usr/local/include, and the headers
// that the environment makes it read. ", headers 3fa9c2d107be", or nothing if there are none.
// Throws Unavailable if the compiler is missing.
std::string installed_headers_note(const Template& kt, bool is_for_cpu);

}  // namespace tuner
