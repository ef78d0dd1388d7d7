#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/syntax/lexed_file.hpp"

namespace tuner {

// A logical line of C++ that holds at least one token.
struct SourceLine {
  const LexedFile* file = nullptr;
  Tokens tokens;
  // "define" for a #define, and so on; "tuner" for a `#pragma tuner`; empty for plain code.
  std::string_view keyword;
  Tokens operands;              // What follows the keyword.
  bool is_conditional = false;  // Inside an #if that is not an include guard.
  bool is_guard = false;        // The #ifndef or the #define of an include guard.
  std::string system_header;    // Of an #include that is left to the compiler: "<cstdint>".

  [[nodiscard]] bool is_tuner() const { return keyword == "tuner"; }
  [[nodiscard]] bool declares_macro() const {
    return is_tuner() && token_at(operands, 0).is_any({"param", "fixed"});
  }
  [[nodiscard]] bool opens_condition() const {
    return keyword == "if" || keyword == "ifdef" || keyword == "ifndef";
  }
  [[nodiscard]] bool continues_condition() const {
    return keyword == "else" || keyword.starts_with("elif");
  }
  [[nodiscard]] bool closes_condition() const { return keyword == "endif"; }
  // Whether it only asks if operands[index] is defined, as #ifdef and `defined` do.
  [[nodiscard]] bool tests_existence(std::size_t index) const;
};

// Throws InputError if the #ifs do not pair up, or a `#pragma tuner` is out of place.
std::vector<SourceLine> split_lines(const LexedFile& file, bool is_header);

// A #define, or a -D option.
struct Definition {
  std::string name;
  std::vector<std::string> uses;  // The identifiers of its body but its parameters, and any "##".
  bool takes_arguments = false;
  bool is_empty = false;
  Position position;
};

// From the operands of a #define.
Definition read_definition(Tokens operands, Position position);

}  // namespace tuner
