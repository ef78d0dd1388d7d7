// Takes the place of cupti_profiler.cpp where the CUPTI headers are missing.

#include "tuner/backend/cuda/profiler.hpp"
#include "tuner/support/error.hpp"

namespace tuner {

std::unique_ptr<Profiler> open_profiler(const std::string& /*uuid*/) {
  throw Unavailable("this tuner was built without CUPTI",
                    "build it with the CUPTI headers of CUDA 12.6 or later");
}

}  // namespace tuner
