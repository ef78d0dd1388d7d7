#pragma once

#include <string>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// A hint for a failed compile, or nothing.
std::string hint_for(const Template& kt, std::string_view log);

// Whether the error says that this variant cannot be, and not that the source has a mistake.
bool rules_variant_out(std::string_view log);

}  // namespace tuner
