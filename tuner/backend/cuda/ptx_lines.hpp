#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "tuner/support/error.hpp"

namespace tuner {

// The place that a line of PTX came from, then those of the calls that were inlined round it. Empty
// without -lineinfo. The compiler put `folder` before each name that was relative.
std::vector<Position> source_of_ptx_line(std::string_view ptx, std::size_t line,
                                         const std::filesystem::path& folder);

}  // namespace tuner
