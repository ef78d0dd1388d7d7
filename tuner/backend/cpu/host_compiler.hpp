#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// The name and version of the host compiler, such as "g++ 12.2.0". Throws Unavailable.
std::string host_compiler_version();

// Compiles CUDA C++ for the cpu device. All its files, the compiler's own too, go under `folder`.
std::unique_ptr<Compiler> make_host_compiler(const std::filesystem::path& folder);

}  // namespace tuner
