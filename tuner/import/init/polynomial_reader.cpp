#include <fmt/core.h>

#include <cstdlib>

#include "tuner/import/init/polynomial.hpp"
#include "tuner/language/source/top_level.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/scalar.hpp"

namespace tuner::init {
namespace {

using Reading = std::optional<Polynomial>;

// These keep a strange source from costing much time or stack.
constexpr std::size_t most_tokens = 200;
constexpr std::size_t most_terms = 40;
constexpr std::size_t highest_degree = 8;
constexpr std::size_t longest_atom = 200;

bool names_integer_type(Tokens tokens) {
  const auto type = builtin_type(canonical(tokens));
  return type && !is_floating(type->scalar);
}

Reading integer_in(const Token& token) {
  std::string digits(token.text);
  std::erase(digits, '\'');
  char* end = nullptr;
  const std::int64_t number = std::strtoll(digits.c_str(), &end, 0);
  const bool is_whole = std::string_view(end).find_first_not_of("uUlL") == std::string_view::npos;
  return is_whole ? Reading(number) : std::nullopt;
}

Reading combine(const Polynomial& left, std::string_view operation, const Polynomial& right) {
  if (operation == "+") return left + right;
  if (operation == "-") return left - right;
  if (operation == "*") return left * right;
  const auto number = right.constant();
  if (operation == "<<" || operation == ">>") {
    if (!number || *number < 0 || *number > 62) return std::nullopt;
    return combine(left, operation == "<<" ? "*" : "/", std::int64_t{1} << *number);
  }
  if (varies(right) || number.value_or(1) <= 0) return std::nullopt;
  if (varies(left))
    return varying_atom(hash64(left.text() + std::string(operation) + right.text()));
  if (const auto whole = left.constant(); whole && number) {
    return operation == "/" ? *whole / *number : *whole % *number;
  }
  const std::string text = fmt::format("({} {} {})", left.operand(), operation, right.operand());
  return text.size() <= longest_atom ? Reading(Polynomial::atom(text)) : std::nullopt;
}

// The last operator of those given that is outside all brackets, or 0.
std::size_t last_operator(Tokens tokens, std::initializer_list<std::string_view> operators) {
  std::size_t found = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& before = token_at(tokens, index - 1);
    const bool is_binary = before.kind != Token::Kind::symbol || before.closes();
    if (is_binary && tokens[index].is_any(operators)) found = index;
    if (tokens[index].opens()) index = find_closing(tokens, index);
  }
  return found;
}

Reading read_call(Tokens callee, Tokens arguments, const NameReader& names) {
  if (callee.empty() || names_integer_type(callee) || callee[0].is("static_cast")) {
    return read_polynomial(arguments, names);
  }
  if (callee[0].is("sizeof")) return Polynomial::atom("sizeof(" + canonical(arguments) + ")");
  const std::vector<Tokens> pair = split_at_commas(arguments, false);
  if (!callee.back().is_any({"min", "max"}) || pair.size() != 2) return std::nullopt;
  const Reading first = read_polynomial(pair[0], names);
  const Reading second = read_polynomial(pair[1], names);
  if (!first || !second || varies(*first) == varies(*second)) return std::nullopt;
  return varies(*first) == callee.back().is("max") ? first : second;
}

Reading read_operand(Tokens tokens, const NameReader& names) {
  const Token& first = tokens.front();
  if (tokens.size() == 1 && first.kind == Token::Kind::number) return integer_in(first);
  if (first.is_identifier() && (tokens.size() == 1 || (tokens.size() == 3 && tokens[1].is(".")))) {
    return names(canonical(tokens));
  }
  if (first.is("-")) {
    const Reading value = read_polynomial(tokens.subspan(1), names);
    return value ? Reading(0 - *value) : std::nullopt;
  }
  const std::size_t open = std::ranges::find(tokens, "(", &Token::text) - tokens.begin();
  const std::size_t close = find_closing(tokens, open);
  if (close >= tokens.size()) return std::nullopt;
  const Tokens inside = inside_brackets(tokens, open);
  if (close + 1 == tokens.size()) return read_call(tokens.first(open), inside, names);
  const bool is_cast = open == 0 && names_integer_type(inside);
  return is_cast ? read_polynomial(tokens.subspan(close + 1), names) : std::nullopt;
}

}  // namespace

std::optional<Polynomial> read_polynomial(Tokens tokens, const NameReader& names) {
  if (tokens.empty() || tokens.size() > most_tokens) return std::nullopt;
  std::size_t at = last_operator(tokens, {"<<", ">>"});
  if (at == 0) at = last_operator(tokens, {"+", "-"});
  if (at == 0) at = last_operator(tokens, {"*", "/", "%"});
  if (at == 0) return read_operand(tokens, names);
  const Reading left = read_polynomial(tokens.first(at), names);
  const Reading right = left ? read_polynomial(tokens.subspan(at + 1), names) : std::nullopt;
  Reading result = right ? combine(*left, tokens[at].text, *right) : std::nullopt;
  if (result && (result->terms().size() > most_terms || result->degree() > highest_degree)) {
    return std::nullopt;
  }
  return result;
}

std::optional<Division> read_division(Tokens tokens, const NameReader& names) {
  std::size_t at = last_operator(tokens, {"&"});
  if (at == 0) at = last_operator(tokens, {"<<", ">>"});
  if (at == 0 && last_operator(tokens, {"+", "-"}) == 0)
    at = last_operator(tokens, {"*", "/", "%"});
  if (at == 0 || tokens[at].is_any({"*", "<<"})) return std::nullopt;
  const Reading dividend = read_polynomial(tokens.first(at), names);
  Reading divisor = read_polynomial(tokens.subspan(at + 1), names);
  if (divisor && tokens[at].is("&")) divisor = *divisor + 1;
  if (divisor && tokens[at].is(">>")) divisor = combine(1, "<<", *divisor);
  if (!dividend || !divisor || varies(*divisor)) return std::nullopt;
  return Division{*dividend, *divisor, tokens[at].is_any({"%", "&"})};
}

}  // namespace tuner::init
