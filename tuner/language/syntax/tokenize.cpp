#include <array>

#include "tuner/language/syntax/token.hpp"

namespace tuner {
namespace {

struct Cut {
  Token::Kind kind;
  std::size_t length;
};

bool is_digit(char character) { return character >= '0' && character <= '9'; }
bool is_ascii(char character) { return static_cast<unsigned char>(character) < 0x80; }

// What word processors and web pages put in place of spaces, quotes, dashes and dots.
std::size_t lookalike_length(std::string_view text) {
  if (text.starts_with("\u00a0") || text.starts_with("\u00d7")) return 2;
  const bool is_punctuation = text.starts_with("\xe2\x80") && text.size() >= 3;
  return is_punctuation || text.starts_with("\u2212") || text.starts_with("\u3000") ||
                 text.starts_with("\ufeff")
             ? 3
             : 0;
}

std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() &&
         (is_word_character(text[length]) || text[length] == '$' ||
          (!is_ascii(text[length]) && lookalike_length(text.substr(length)) == 0))) {
    ++length;
  }
  return length;
}

std::size_t number_length(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const char character = text[length];
    const char next = length + 1 < text.size() ? text[length + 1] : ' ';
    const bool is_sign = (character == '+' || character == '-') &&
                         exponents.find(text[length - 1]) != std::string_view::npos;
    const bool is_point = character == '.' && next != '.';
    const bool is_separator = character == '\'' && is_word_character(next);
    if (!is_word_character(character) && !is_sign && !is_point && !is_separator) break;
  }
  return length;
}

// As compilers do, a quote that is never closed takes the rest of its line: `#error don't`.
Cut cut_quoted(std::string_view text, std::size_t open) {
  const char quote = text[open];
  std::size_t index = open + 1;
  for (; index < text.size() && text[index] != '\n'; ++index) {
    if (text[index] == quote)
      return {quote == '"' ? Token::Kind::string : Token::Kind::character, index + 1};
    if (text[index] == '\\' && index + 1 < text.size() && text[index + 1] != '\n') ++index;
  }
  return {Token::Kind::symbol, index};
}

Cut cut_raw_string(std::string_view text, std::size_t quote) {
  constexpr std::size_t longest_delimiter = 16;
  const std::string_view head = text.substr(quote + 1, longest_delimiter + 1);
  const std::size_t open = head.find_first_of("() \\\n");
  if (open == std::string_view::npos || head[open] != '(') return cut_quoted(text, quote);
  const std::string closer = std::string(")").append(head.substr(0, open)).append("\"");
  const std::size_t close = text.find(closer, quote + open + 2);
  if (close == std::string_view::npos) return {Token::Kind::unclosed, text.size()};
  return {Token::Kind::string, close + closer.size()};
}

Cut cut_word(std::string_view text) {
  const Token word{text.substr(0, word_length(text))};
  const std::size_t length = word.text.size();
  const char next = length < text.size() ? text[length] : ' ';
  if (next == '"' && word.is_any({"R", "LR", "uR", "UR", "u8R"})) {
    return cut_raw_string(text, length);
  }
  if ((next == '"' || next == '\'') && word.is_any({"L", "u", "U", "u8"})) {
    return cut_quoted(text, length);
  }
  return {Token::Kind::identifier, length};
}

Cut cut_token(std::string_view text) {
  static constexpr std::array<std::string_view, 29> long_symbols = {
      "<<<", ">>>", "<<=", ">>=", "...", "->*", "<=>", "::", "->", "++",
      "--",  "<<",  ">>",  "<=",  ">=",  "==",  "!=",  "&&", "||", "+=",
      "-=",  "*=",  "/=",  "%=",  "&=",  "|=",  "^=",  "##", ".."};
  const char first = text.front();
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {Token::Kind::number, number_length(text)};
  }
  if (!is_ascii(first)) {
    if (const std::size_t length = lookalike_length(text)) return {Token::Kind::lookalike, length};
  }
  if (is_word_character(first) || first == '$' || !is_ascii(first)) return cut_word(text);
  if (first == '"' || first == '\'') return cut_quoted(text, 0);
  if (text.starts_with("/*")) return {Token::Kind::unclosed, text.size()};
  for (const std::string_view symbol : long_symbols) {
    if (symbol.front() == first && text.starts_with(symbol))
      return {Token::Kind::symbol, symbol.size()};
  }
  return {Token::Kind::symbol, 1};
}

// Of the space or the comment at the start of `text`.
std::size_t blank_length(std::string_view text) {
  if (std::string_view(" \t\n\r\v\f").find(text.front()) != std::string_view::npos) return 1;
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (!text.starts_with("/*")) return 0;
  const std::size_t close = text.find("*/", 2);
  return close == std::string_view::npos ? 0 : close + 2;
}

}  // namespace

bool is_word_character(char character) {
  return is_digit(character) || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z') || character == '_';
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  bool starts_line = true;
  bool spaced = false;
  while (!text.empty()) {
    if (const std::size_t length = blank_length(text)) {
      starts_line = starts_line || text.front() == '\n';
      spaced = true;
      text.remove_prefix(length);
      continue;
    }
    const Cut cut = cut_token(text);
    tokens.push_back({text.substr(0, cut.length), cut.kind, starts_line, spaced});
    starts_line = spaced = false;
    text.remove_prefix(cut.length);
  }
  return tokens;
}

}  // namespace tuner
