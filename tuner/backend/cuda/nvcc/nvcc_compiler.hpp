#pragma once

#include <filesystem>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// As Compiler::compile(), for a program with host code. It works in `folder`, which it empties.
Binary compile_with_nvcc(const Program& program, const std::filesystem::path& folder);

}  // namespace tuner
