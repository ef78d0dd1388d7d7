#pragma once

// A workload: a CSV file with a column for each size, and perhaps one named `weight`.

#include <filesystem>
#include <span>

#include "tuner/language/template.hpp"

namespace tuner {

// Its text is kept, since it may be a pipe. Throws InputError.
SourceFile load_shapes(const std::filesystem::path& path);

// A row for each distinct shape, with the sum of its weights. It needs no column for the sizes of
// the `given` lines, nor for those that follow from others. Throws InputError.
SizeLine read_shapes(const Template& kt, const SourceFile& file, std::span<const SizeLine> given);

}  // namespace tuner
