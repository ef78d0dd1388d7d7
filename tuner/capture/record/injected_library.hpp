#pragma once

#include <string_view>

namespace tuner::capture {

// The shared library that is built from inject/. Empty if there were no CUPTI headers.
std::string_view injected_library();

}  // namespace tuner::capture
