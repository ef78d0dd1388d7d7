#include "tuner/language/syntax/token.hpp"

namespace tuner {
namespace {

bool needs_space(const Token& left, const Token& right) {
  if (left.is(",")) return true;
  if (left.closing_angles() > 0 && right.closing_angles() > 0) return false;
  const std::string joined = std::string(left.text).append(right.text);
  const std::vector<Token> cut = tokenize(joined);
  return cut.empty() || cut.front().text != left.text;
}

std::size_t find_closing_angle(Tokens tokens, std::size_t open) {
  int angles = 0;
  int brackets = 0;
  for (std::size_t index = open; index < tokens.size() && brackets >= 0; ++index) {
    const Token& token = tokens[index];
    brackets += int{token.opens()} - int{token.closes()};
    if (brackets != 0) continue;
    angles += int{token.is("<")} - token.closing_angles();
    if (angles <= 0) return index;
  }
  return tokens.size();
}

}  // namespace

const Token& token_at(Tokens tokens, std::size_t index) {
  static const Token none;
  return index < tokens.size() ? tokens[index] : none;
}

std::size_t find_outside_brackets(Tokens tokens, std::string_view spelling) {
  int depth = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (depth == 0 && tokens[index].is(spelling)) return index;
    depth += int{tokens[index].opens()} - int{tokens[index].closes()};
  }
  return tokens.size();
}

std::size_t find_closing(Tokens tokens, std::size_t open) {
  if (token_at(tokens, open).is("<")) return find_closing_angle(tokens, open);
  int depth = 0;
  for (std::size_t index = open; index < tokens.size(); ++index) {
    depth += int{tokens[index].opens()} - int{tokens[index].closes()};
    if (depth <= 0) return index;
  }
  return tokens.size();
}

bool is_free_name(Tokens tokens, std::size_t index) {
  return tokens[index].is_identifier() && !token_at(tokens, index - 1).is_any({".", "->", "::"}) &&
         !token_at(tokens, index + 1).is("::");
}

std::vector<std::string> identifiers_in(Tokens tokens) {
  std::vector<std::string> identifiers;
  for (const Token& token : tokens) {
    if (token.is_identifier()) identifiers.emplace_back(token.text);
  }
  return identifiers;
}

std::string as_written(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.spaced && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

std::string canonical(Tokens tokens) {
  std::string text;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (index > 0 && needs_space(tokens[index - 1], tokens[index])) text += ' ';
    text += tokens[index].text;
  }
  return text;
}

}  // namespace tuner
