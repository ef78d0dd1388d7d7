#include "tuner/language/expression/macro_value.hpp"

#include <algorithm>
#include <limits>

#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/number.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

bool continues_type(const Token& previous, const Token& token) {
  if (previous.is_any({"", "::", "const", "volatile", "struct", "typename"})) {
    if (token.is_identifier()) return true;
  }
  if (token.is("::")) return !previous.is("::");
  if (previous.is("") || previous.is("::")) return false;
  return token.is_any({"*", "const"}) ||
         (is_type_keyword(previous.text) && is_type_keyword(token.text));
}

std::size_t type_name_length(Tokens tokens) {
  std::size_t length = 0;
  while (length < tokens.size()) {
    const Token& previous = token_at(tokens, length - 1);
    if (previous.is_identifier() && tokens[length].is("<")) {
      const std::size_t close = find_closing(tokens, length);
      if (close == tokens.size()) break;
      length = close;
    } else if (!continues_type(previous, tokens[length])) {
      break;
    }
    ++length;
  }
  return token_at(tokens, length - 1).is("::") ? length - 1 : length;
}

Literal read_number_literal(const LexedFile& file, Tokens tokens) {
  const bool negative = tokens.front().is("-");
  const Token& digits = tokens.back();
  const Number number = read_number(file, digits);
  if (const auto* real = std::get_if<double>(&number)) {
    return {Literal::Kind::real, std::string(negative ? "-" : "").append(digits.text), 0,
            negative ? -*real : *real};
  }
  const auto* integer = std::get_if<std::int64_t>(&number);
  if (integer == nullptr) {
    file.fail(digits, quote(digits.text) + " overflows a signed 64-bit integer",
              "use a smaller number");
  }
  return integer_literal(negative ? -*integer : *integer);
}

}  // namespace

Literal integer_literal(std::int64_t value) {
  return {Literal::Kind::integer, std::to_string(value), value, static_cast<double>(value)};
}

std::size_t literal_length(Tokens tokens) {
  const std::size_t sign = token_at(tokens, 0).is_any({"-", "+"}) ? 1 : 0;
  if (token_at(tokens, sign).kind == Token::Kind::number) return sign + 1;
  if (token_at(tokens, 0).is_any({"true", "false"})) return 1;
  return type_name_length(tokens.first(std::min(tokens.size(), limits::type_tokens)));
}

Literal read_literal(const LexedFile& file, Tokens tokens) {
  if (tokens.back().kind == Token::Kind::number) return read_number_literal(file, tokens);
  if (tokens.front().is("true")) return {Literal::Kind::boolean, "true", 1, 1};
  if (tokens.front().is("false")) return {Literal::Kind::boolean, "false", 0, 0};
  return {Literal::Kind::name, canonical(tokens)};
}

bool all_integers(const Macro& macro) { return std::ranges::all_of(macro.values, is_integer); }

bool same_value(const Literal& left, const Literal& right) {
  if (left.kind == Literal::Kind::name || right.kind == Literal::Kind::name)
    return left.text == right.text;
  if (is_integer(left) && is_integer(right)) return left.integer == right.integer;
  return left.real == right.real;
}

const Literal* find_value(const std::vector<Literal>& values, const Literal& value) {
  auto found = std::ranges::find(values, value);
  if (found == values.end()) {
    found =
        std::ranges::find_if(values, [&](const auto& other) { return same_value(other, value); });
  }
  return found == values.end() ? nullptr : &*found;
}

std::vector<std::string> spellings(const std::vector<Literal>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const Literal& value : values) texts.push_back(value.text);
  return texts;
}

std::string replacement(const Literal& value) {
  // C++ has no literal for the least integer.
  if (value.integer == std::numeric_limits<std::int64_t>::min()) return "(-9223372036854775807-1)";
  return value.text.starts_with('-') ? "(" + value.text + ")" : value.text;
}

bool has_flags(const Macro& macro) {
  return std::ranges::any_of(macro.values, [](const Literal& value) {
    return value.kind == Literal::Kind::name || value.kind == Literal::Kind::boolean;
  });
}

std::string flag_name(const Macro& macro, const Literal& value) {
  std::string name = macro.name + "_IS_" + value.text;
  std::ranges::replace_if(name, [](char character) { return !is_word_character(character); }, '_');
  return name;
}

std::vector<std::string> flag_names(const Macro& macro) {
  std::vector<std::string> names;
  if (!has_flags(macro)) return names;
  names.reserve(macro.values.size());
  for (const Literal& value : macro.values) names.push_back(flag_name(macro, value));
  return names;
}

}  // namespace tuner
