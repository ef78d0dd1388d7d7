#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tuner/language/template.hpp"

namespace tuner {

// What the address of each of the caller's buffers must be a multiple of: a power of two. `ptx` is
// that of the code, or empty if it is not known.
std::size_t alignment_for(const Template& kt, std::int64_t arch, std::string_view ptx);

}  // namespace tuner
