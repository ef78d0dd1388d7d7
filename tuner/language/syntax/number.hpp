#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tuner/language/syntax/lexed_file.hpp"
#include "tuner/support/scalar.hpp"

namespace tuner {

// Whether a number token is a floating literal.
bool is_floating_literal(std::string_view text);

// A C++ number literal: an int64 where it fits, else a uint64, or a double as written, whatever its
// suffix. Throws InputError if it is malformed or out of range.
Number read_number(const LexedFile& file, const Token& token);

// The value of a floating literal with an exponent, such as 2.5e6, if it is exactly an int64.
std::optional<std::int64_t> exact_integer(std::string_view text);

}  // namespace tuner
