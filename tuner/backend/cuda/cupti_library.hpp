#pragma once

#include "tuner/support/shared_library.hpp"

namespace tuner {

// The CUPTI that goes with this NVRTC, or else the loader's. Throws Unavailable.
SharedLibrary load_cupti(const std::filesystem::path& nvrtc);

}  // namespace tuner
