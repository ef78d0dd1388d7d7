#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// A preprocessing token of C++. It views the text that it was cut from.
struct Token {
  enum class Kind : std::uint8_t {
    identifier,
    number,
    string,
    character,
    symbol,
    lookalike,  // A typographic space, quote or dash.
    unclosed    // A comment or a raw string that runs to the end of the text.
  };

  std::string_view text;
  Kind kind = Kind::symbol;
  bool starts_line = false;
  bool spaced = false;  // Whether a space or a comment comes before it.
  // Its place in a LexedFile.
  int line = 1;
  int column = 1;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] bool is(std::string_view spelling) const { return text == spelling; }
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> spellings) const {
    return std::ranges::find(spellings, text) != spellings.end();
  }
  [[nodiscard]] bool is_identifier() const { return kind == Kind::identifier; }
  [[nodiscard]] bool opens() const { return is_any({"(", "[", "{"}); }
  [[nodiscard]] bool closes() const { return is_any({")", "]", "}"}); }
  // How many template brackets it could close.
  [[nodiscard]] int closing_angles() const {
    return is_any({">", ">>", ">>>"}) ? static_cast<int>(text.size()) : 0;
  }
};

using Tokens = std::span<const Token>;

// Cuts text without `\` continuations as C++ would, but `..` is a token, even after a digit.
std::vector<Token> tokenize(std::string_view text);

// The token at `index`, or an empty one. An index that has wrapped below zero is past the end.
const Token& token_at(Tokens tokens, std::size_t index);

// The index of the first `spelling` outside all brackets, or tokens.size().
std::size_t find_outside_brackets(Tokens tokens, std::string_view spelling);

// The index of the bracket that closes the one at `open`, or tokens.size(). `<` counts as one.
std::size_t find_closing(Tokens tokens, std::size_t open);

// Whether the token is an identifier that is not a member, nor qualified by a namespace.
bool is_free_name(Tokens tokens, std::size_t index);

std::vector<std::string> identifiers_in(Tokens tokens);

// With one space wherever the user had any.
std::string as_written(Tokens tokens);
// With spaces only after commas and where tokens would merge.
std::string canonical(Tokens tokens);

bool is_word_character(char character);

}  // namespace tuner
