#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/syntax/lexed_file.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

Literal integer_literal(std::int64_t value);

// How many tokens at the start spell one number, identifier or type name; 0 if none do.
std::size_t literal_length(Tokens tokens);
// Of tokens that literal_length() has measured.
Literal read_literal(const LexedFile& file, Tokens tokens);

inline bool is_integer(const Literal& value) {
  return value.kind == Literal::Kind::integer || value.kind == Literal::Kind::boolean;
}
bool all_integers(const Macro& macro);

// Numbers are compared by value, so 0.5 is 0.5f, and 1 is true.
bool same_value(const Literal& left, const Literal& right);
// The one of `values` that is spelt like `value`, or else has the same value; null if none has.
const Literal* find_value(const std::vector<Literal>& values, const Literal& value);
std::vector<std::string> spellings(const std::vector<Literal>& values);

// The body of the #define.
std::string replacement(const Literal& value);

// `P_IS_x` macros exist for a param or a `fixed` that has a value which is not a number.
bool has_flags(const Macro& macro);
std::string flag_name(const Macro& macro, const Literal& value);
std::vector<std::string> flag_names(const Macro& macro);

}  // namespace tuner
