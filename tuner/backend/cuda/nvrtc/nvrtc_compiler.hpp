#pragma once

#include <filesystem>
#include <memory>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// Precompiled headers go under `folder`. Throws Unavailable.
std::unique_ptr<Compiler> make_nvrtc_compiler(const std::filesystem::path& folder);

}  // namespace tuner
