#pragma once

#include <cstdint>

#include "tuner/tune/compile_cache.hpp"

namespace tuner {

// Sets compiling what a run on a GPU of `likely_arch` (90 for sm_90) would begin with, while the
// driver is still starting. A wrong guess costs only that work.
void compile_speculatively(CompileCache& compile_cache, std::int64_t likely_arch);

}  // namespace tuner
