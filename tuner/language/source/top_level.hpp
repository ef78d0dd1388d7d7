#pragma once

#include <string>
#include <vector>

#include "tuner/language/syntax/token.hpp"

namespace tuner {

// One declaration of a file, a namespace or a class. It views the tokens that it was cut from.
struct TopLevel {
  Tokens tokens;
  std::string scope;  // Its namespaces: "ops::", or nothing.
  Tokens head;        // All before the first `{`.
  Tokens body;        // Inside that `{`.
  bool is_function = false;
};

// Cuts C++ with no preprocessor lines at the ends of its declarations, without parsing them.
std::vector<TopLevel> split_top_level(Tokens code);

// The parts between commas that are outside all brackets. With `in_types`, `<` is a bracket too.
std::vector<Tokens> split_at_commas(Tokens list, bool in_types);

// What is between the bracket at `open` and its partner.
Tokens inside_brackets(Tokens tokens, std::size_t open);

}  // namespace tuner
