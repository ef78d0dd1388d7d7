#pragma once

#include <filesystem>
#include <memory>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// Hands each program to the toolkit that fits its architecture. Throws Unavailable.
std::unique_ptr<Compiler> make_cuda_compiler(const std::filesystem::path& folder);

}  // namespace tuner
