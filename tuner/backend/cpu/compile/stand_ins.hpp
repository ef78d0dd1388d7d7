#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/support/source_file.hpp"

namespace tuner::cpu {

// Where the files below lie, seen from the folder of a compile. It is relative so that images,
// which hold file names, are the same everywhere.
inline constexpr std::string_view include_folder = "../tuner-cpu-include";

// The emulation, and the headers that stand in for those of CUDA and the C library.
std::vector<SourceFile> include_files();

bool has_stand_in(std::string_view header);

// The #include lines for the parts of the emulation and of the standard library that `text` may
// need. They go before it, out of the reach of its macros.
std::string prelude_for(std::string_view text);

}  // namespace tuner::cpu
