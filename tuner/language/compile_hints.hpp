#pragma once

#include <string>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

inline constexpr std::string_view rule_it_out = "a `require` line can rule this out";

// A hint for a failed compile, or nothing.
std::string hint_for(const Template& kt, std::string_view log);

// Whether the error says that this variant cannot be, and not that the source has a mistake.
bool rules_variant_out(std::string_view log);

// Whether the error itself says what to do.
bool has_own_remedy(std::string_view log);

}  // namespace tuner
