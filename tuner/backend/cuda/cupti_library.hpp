#pragma once

#include "tuner/support/shared_library.hpp"

namespace tuner {

// A CUPTI of the build's major version, which the toolkit that compiles need not be. Throws
// Unavailable.
SharedLibrary load_cupti();

}  // namespace tuner
