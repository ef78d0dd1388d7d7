#include <algorithm>
#include <array>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/source/code.hpp"
#include "tuner/language/syntax/number.hpp"

namespace tuner {
namespace {

using launch::RealOp;

// Each function adds the terms of some code and gives its C++ type, with i64 for any integer; or
// gives nothing, if the code is of another form.
class RealFormulaReader {
 public:
  using Type = std::optional<Scalar>;

  explicit RealFormulaReader(const Draft& draft) : draft_(draft) {}

  Type read(Tokens code) {
    if (code.empty()) return std::nullopt;
    if (auto expression = as_expression(draft_, code)) {
      formula.terms.emplace_back(std::move(*expression));
      return Scalar::i64;
    }
    const std::optional<std::size_t> split = last_operator(code);
    if (!split) return std::nullopt;
    if (*split == 0) return read_factor(code);
    const auto op = static_cast<RealOp>(static_cast<std::size_t>(RealOp::add) +
                                        std::string_view("+-*/").find(code[*split].text));
    const Type left = read(code.first(*split));
    const Type right = read(code.subspan(*split + 1));
    return left && right ? add(op, std::max(*left, *right)) : std::nullopt;
  }

  RealFormula formula;

 private:
  static Type real_type(const Token& token) {
    if (!token.is_any({"float", "double"})) return std::nullopt;
    return token.is("float") ? Scalar::f32 : Scalar::f64;
  }

  // The one that is applied last, or 0 if there is none. Empty if there is one of another kind.
  static std::optional<std::size_t> last_operator(Tokens code) {
    std::size_t sum = 0;
    std::size_t product = 0;
    for (std::size_t at = 0; at < code.size(); ++at) {
      const Token& token = code[at];
      const Token& before = token_at(code, at - 1);
      if (token.is("(") || (token.is("<") && before.is("static_cast"))) {
        at = find_closing(code, at);
      } else if (token.is_any({"+", "-"})) {
        if (at != 0 && !before.is_any({"+", "-", "*", "/"})) sum = at;
      } else if (token.is_any({"*", "/"})) {
        product = at;
      } else if ((token.kind == Token::Kind::symbol && !token.is_any({"%", "::"})) ||
                 (token.is_identifier() && before.is_identifier())) {
        return std::nullopt;
      }
    }
    return sum != 0 ? sum : product;
  }

  Type add(RealOp op, Type type) {
    if (!type || !is_floating(*type)) return std::nullopt;
    formula.terms.emplace_back(RealFormula::Operation{op, *type});
    return type;
  }

  Type read_converted(Tokens code, Type type) {
    return type && read(code) ? add(RealOp::convert, type) : std::nullopt;
  }

  Type read_factor(Tokens code) {
    const Token& first = code.front();
    if (first.is("-")) return add(RealOp::negate, read(code.subspan(1)));
    if (code.size() == 1) return read_literal(first);
    if (first.is("(") && real_type(code[1]) && token_at(code, 2).is(")"))
      return read_converted(code.subspan(3), real_type(code[1]));
    const std::size_t open = std::ranges::find(code, "(", &Token::text) - code.begin();
    if (open == code.size() || find_closing(code, open) + 1 != code.size()) return std::nullopt;
    const Tokens inside = code.subspan(open + 1, code.size() - open - 2);
    if (open == 0) return read(inside);
    if (open == 4 && first.is("static_cast")) return read_converted(inside, real_type(code[2]));
    if (open == 1 && real_type(first)) return read_converted(inside, real_type(first));
    const bool is_named = open == 1 || (open == 3 && first.is("std"));
    return is_named ? read_call(code[open - 1].text, inside) : std::nullopt;
  }

  Type read_literal(const Token& token) {
    if (token.kind != Token::Kind::number) return std::nullopt;
    const Number number = read_number(draft_.file, token);
    if (!std::holds_alternative<double>(number)) return std::nullopt;
    formula.terms.emplace_back(std::get<double>(number));
    const bool is_single = token.text.ends_with('f') || token.text.ends_with('F');
    return add(RealOp::convert, is_single ? Scalar::f32 : Scalar::f64);
  }

  Type read_call(std::string_view name, Tokens arguments) {
    constexpr std::array<std::pair<std::string_view, RealOp>, 6> functions = {
        {{"sqrt", RealOp::sqrt},
         {"rsqrt", RealOp::rsqrt},
         {"exp", RealOp::exp},
         {"log", RealOp::log},
         {"log2", RealOp::log2},
         {"pow", RealOp::pow}}};
    const std::string_view called = name;
    const bool is_single = name.ends_with('f');
    if (is_single) name.remove_suffix(1);
    const auto* function =
        std::ranges::find(functions, name, [](const auto& each) { return each.first; });
    const std::size_t comma = find_outside_brackets(arguments, ",");
    if (function == functions.end() ||
        (comma < arguments.size()) != (function->second == RealOp::pow) ||
        defines_function(draft_.sources, called))
      return std::nullopt;
    const Type first = read(arguments.first(comma));
    const Type second = comma < arguments.size() ? read(arguments.subspan(comma + 1)) : first;
    if (!first || !second) return std::nullopt;
    const bool takes_floats = is_single || (first == Scalar::f32 && second == Scalar::f32);
    return add(function->second, takes_floats ? Scalar::f32 : Scalar::f64);
  }

  const Draft& draft_;
};

}  // namespace

std::optional<RealFormula> as_real_formula(const Draft& draft, Tokens code) try {
  if (code.size() > limits::real_formula_tokens) return std::nullopt;
  RealFormulaReader reader(draft);
  const RealFormulaReader::Type type = reader.read(code);
  if (!type || !is_floating(*type)) return std::nullopt;
  reader.formula.type = *type;
  return std::move(reader.formula);
} catch (const InputError&) {
  return std::nullopt;  // It has a literal that only a compiler reads.
}

}  // namespace tuner
