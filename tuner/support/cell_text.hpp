#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tuner {

// Without spaces, tabs and no-break spaces at either end.
std::string_view trimmed(std::string_view text);

// The whole text, in any locale.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

}  // namespace tuner
