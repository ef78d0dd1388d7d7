#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tuner/support/text.hpp"

namespace tuner::cpu {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The number that `text` starts with, after any blanks.
inline std::optional<std::int64_t> leading_number(std::string_view text) {
  text = trim(text);
  std::int64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace tuner::cpu
