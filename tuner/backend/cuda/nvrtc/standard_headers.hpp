#pragma once

#include <vector>

#include "tuner/support/source_file.hpp"

namespace tuner {

// Stand-ins for <cstdint>, <cmath>, <type_traits> and the like, which NVRTC lacks. A param's macro
// may be defined before any of them, so they use no name that a param is likely to have.
// They are those for find_toolkit().
const std::vector<SourceFile>& standard_headers();

}  // namespace tuner
