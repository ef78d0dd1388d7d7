#pragma once

#include <string>
#include <vector>

#include "tuner/language/problems.hpp"

namespace tuner {

// The values of each `fixed`, once the arguments of --fixed have replaced some.
std::vector<std::vector<Literal>> fixed_values(const Template& kt,
                                               const std::vector<std::string>& arguments);

// The template's `size` lines, once --size and --shapes have replaced some or parts of some.
std::vector<SizeLine> size_lines(const Template& kt, const Overrides& overrides);

}  // namespace tuner
