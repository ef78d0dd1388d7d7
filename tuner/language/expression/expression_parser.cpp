#include "tuner/language/expression/expression_parser.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/expression/tree_builder.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/number.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

using Op = Expression::Tree::Op;
using Index = TreeBuilder::Index;

constexpr int equality = 6;
constexpr int ordering = 7;

struct Binary {
  Op op;
  int precedence;
  std::string_view word;  // Its other spelling.
};

const Binary* find_binary(const Token& token) {
  static constexpr auto table = std::to_array<Binary>({{Op::logical_or, 1, "or"},
                                                       {Op::logical_and, 2, "and"},
                                                       {Op::bit_or, 3, "bitor"},
                                                       {Op::bit_xor, 4, "xor"},
                                                       {Op::bit_and, 5, "bitand"},
                                                       {Op::equal, equality},
                                                       {Op::not_equal, equality, "not_eq"},
                                                       {Op::less, ordering},
                                                       {Op::less_equal, ordering},
                                                       {Op::greater, ordering},
                                                       {Op::greater_equal, ordering},
                                                       {Op::shift_left, 8},
                                                       {Op::shift_right, 8},
                                                       {Op::add, 9},
                                                       {Op::subtract, 9},
                                                       {Op::multiply, 10},
                                                       {Op::divide, 10},
                                                       {Op::remainder, 10}});
  if (token.text.empty()) return nullptr;
  for (const Binary& binary : table) {
    if (token.is(spelling(binary.op)) || token.is(binary.word)) return &binary;
  }
  return nullptr;
}

int precedence_of(const Token& token) {
  const Binary* binary = find_binary(token);
  return binary == nullptr ? 0 : binary->precedence;
}

class Parser {
 public:
  Parser(Cursor& cursor, const Vocabulary& vocabulary, const Place& place)
      : cursor_(cursor),
        start_(cursor.rest()),
        names_(vocabulary.names),
        builder_(cursor.file(), vocabulary, place) {}

  Expression parse() {
    conditional(0);
    if (cursor_.peek().is("=")) cursor_.fail("unexpected '='", "compare with ==");
    return builder_.finish(start_.first(tokens_read()));
  }

 private:
  struct Operand {
    Index index;
    bool is_comparison = false;  // And not in brackets.
  };

  [[nodiscard]] std::size_t tokens_read() const { return start_.size() - cursor_.rest().size(); }

  Index conditional(std::size_t nesting) {
    const Index condition = binary(1, nesting).index;
    if (!cursor_.peek().is("?")) return condition;
    const Token& mark = cursor_.next();
    const Index if_true = conditional(nesting + 1);
    cursor_.expect(":", "write CONDITION ? A : B");
    return builder_.operation(mark, Op::conditional,
                              {condition, if_true, conditional(nesting + 1)});
  }

  Operand binary(int least_precedence, std::size_t nesting) {
    const auto comparison = least_precedence <= equality ? value_comparison() : std::nullopt;
    Operand left = comparison ? Operand{*comparison, true} : Operand{unary(nesting)};
    while (precedence_of(cursor_.peek()) >= least_precedence) {
      const Token& token = cursor_.next();
      const Binary& found = *find_binary(token);
      const Operand right = binary(found.precedence + 1, nesting);
      const bool compares = found.precedence == equality || found.precedence == ordering;
      if (compares && (left.is_comparison || right.is_comparison)) {
        cursor_.file().fail(token, "chained comparison",
                            "join the comparisons with &&, as in `32 <= x && x <= 64`");
      }
      left = {builder_.operation(token, found.op, {left.index, right.index}), compares};
    }
    return left;
  }

  // A param or a `fixed` with a value that is not an integer, if `tokens` are just that.
  [[nodiscard]] const Name* non_integer_macro(Tokens tokens) const {
    const Name* name = tokens.size() == 1 ? names_.find(tokens.front().text) : nullptr;
    return name != nullptr && name->is_macro() && !all_integers(names_.macro(*name)) ? name
                                                                                     : nullptr;
  }

  // `MODE == fast` and its kin, whose sides are not integer expressions.
  std::optional<Index> value_comparison() {
    const Tokens rest = cursor_.rest();
    const Tokens left = rest.first(literal_length(rest));
    const Token& mark = token_at(rest, left.size());
    if (left.empty() || precedence_of(mark) != equality) return std::nullopt;
    const Tokens after = rest.subspan(left.size() + 1);
    const Tokens right = after.first(literal_length(after));
    const Name* name = non_integer_macro(left);
    const bool is_reversed = name == nullptr;
    if (is_reversed) name = non_integer_macro(right);
    if (name == nullptr || right.empty()) return std::nullopt;
    if (precedence_of(token_at(after, right.size())) > equality) return std::nullopt;
    const Index first = is_reversed ? compared(left, *name) : builder_.macro(left.front(), *name);
    const Index second =
        is_reversed ? builder_.macro(right.front(), *name) : compared(right, *name);
    cursor_.take(left.size() + 1 + right.size());
    return builder_.operation(mark, mark.is("==") ? Op::same : Op::differs, {first, second});
  }

  // What a macro is compared with: one of its values, or another macro.
  Index compared(Tokens tokens, const Name& name) {
    const Macro& macro = names_.macro(name);
    const Literal value = read_literal(cursor_.file(), tokens);
    if (find_value(macro.values, value) != nullptr) return builder_.literal(tokens.front(), value);
    const Name* other = names_.find(value.text);
    if (other != nullptr && other->is_macro()) return builder_.macro(tokens.front(), *other);
    const std::vector<std::string> known = spellings(macro.values);
    cursor_.file().fail(tokens.front(),
                        fmt::format("{} is not a value of '{}'", quote(value.text), macro.name),
                        suggest(value.text, known, "its values are " + listing(known)));
  }

  Index unary(std::size_t nesting) {
    if (nesting > limits::nesting) {
      cursor_.fail(fmt::format("the expression nests deeper than the limit of {}", limits::nesting),
                   "name the inner parts with `let`");
    }
    if (tokens_read() > limits::expression_tokens) {
      cursor_.fail(fmt::format("the expression is longer than the limit of {} tokens",
                               limits::expression_tokens),
                   "name its parts with `let`");
    }
    if (!cursor_.peek().is_any({"+", "-", "!", "not", "~", "compl"})) return primary(nesting);
    const Token& token = cursor_.next();
    const Index operand = unary(nesting + 1);
    if (token.is("+")) return operand;
    if (token.is("-")) return builder_.operation(token, Op::negate, {operand});
    return builder_.operation(token, token.is_any({"!", "not"}) ? Op::logical_not : Op::complement,
                              {operand});
  }

  Index primary(std::size_t nesting) {
    if (cursor_.peek().kind == Token::Kind::number) return number(cursor_.next());
    if (cursor_.accept("(")) {
      const Index inner = conditional(nesting + 1);
      cursor_.expect(")", "several extents go in dim3(x, y); pairs of sizes need `size (a, b) =`");
      return inner;
    }
    const Token& name = cursor_.expect_identifier(
        "an expression", "expressions are integer C++ arithmetic, such as ceil_div(n, 2 * BLOCK)");
    if (name.is_any({"true", "false"})) return builder_.constant(name, name.is("true") ? 1 : 0);
    if (name.is("device") && cursor_.accept(".")) {
      return builder_.device(cursor_.expect_identifier("a property", "try device.sm_count"));
    }
    if (name.is("sizeof")) return builder_.size_of(bracketed("a type", "write sizeof(TYPE)"));
    if (!cursor_.peek().is("(") || builtin_size(name.text)) return builder_.variable(name);
    if (name.is("resident_blocks")) {
      return builder_.resident_blocks(name, bracketed("a kernel", "write resident_blocks(KERNEL)"));
    }
    return name.is("length") ? file_length(name) : call(name, nesting + 1);
  }

  Index file_length(const Token& name) {
    constexpr std::string_view usage = R"(write length("x.npy"), or length("x.npy", AXIS))";
    cursor_.next();
    Expression::Tree::File file{parse_path(cursor_, usage)};
    if (cursor_.accept(",")) {
      const std::string_view digit = cursor_.peek().text;
      if (digit.size() != 1 || cursor_.peek().kind != Token::Kind::number)
        cursor_.fail_expected("an axis from 0 to 9", usage);
      file.axis = cursor_.next().text.front() - '0';
    }
    cursor_.expect(")", usage);
    return builder_.file_length(name, std::move(file));
  }

  Index number(const Token& token) {
    const Number value = read_number(cursor_.file(), token);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      return builder_.constant(token, *integer);
    }
    if (!std::holds_alternative<double>(value)) {
      cursor_.file().fail(token, quote(token.text) + " overflows a signed 64-bit integer",
                          "use a smaller number");
    }
    if (const auto exact = exact_integer(token.text)) return builder_.constant(token, *exact);
    cursor_.file().fail(
        token, quote(token.text) + " is not a 64-bit integer",
        "expressions are integer arithmetic: write n * 3 / 2 for n * 1.5; compute a "
        "floating argument in a `value` line");
  }

  Tokens bracketed(std::string_view what, std::string_view hint) {
    const std::size_t close = find_closing(cursor_.rest(), 0);
    cursor_.expect("(", hint);
    if (close == 1) cursor_.fail_expected(what, hint);
    const Tokens inside = cursor_.take(close - 1);
    cursor_.expect(")", hint);
    return inside;
  }

  [[nodiscard]] Op function(const Token& name) const {
    std::vector<std::string> known;
    for (const Op op : {Op::ceil_div, Op::round_up, Op::min, Op::max}) {
      if (name.is(spelling(op))) return op;
      known.emplace_back(spelling(op));
    }
    known.insert(known.end(), {"sizeof", "resident_blocks", "length"});
    cursor_.file().fail(name, "unknown function " + quote(name.text),
                        suggest(name.text, known, "the functions are " + listing(known)));
  }

  Index call(const Token& name, std::size_t nesting) {
    const Op op = function(name);
    const std::string hint = fmt::format("write {}(a, b)", name.text);
    cursor_.next();
    Index result = conditional(nesting);
    cursor_.expect(",", hint);
    do {
      result = builder_.operation(name, op, {result, conditional(nesting)});
    } while ((op == Op::min || op == Op::max) && cursor_.accept(","));
    cursor_.expect(")", hint);
    return result;
  }

  Cursor& cursor_;
  Tokens start_;
  const Names& names_;
  TreeBuilder builder_;
};

}  // namespace

Expression parse_expression(Cursor& cursor, const Vocabulary& vocabulary, const Place& place) {
  return Parser(cursor, vocabulary, place).parse();
}

std::string parse_path(Cursor& cursor, std::string_view usage) {
  if (!cursor.peek().text.starts_with('"') || cursor.peek().text.size() < 3)
    cursor.fail_expected("a path in double quotes", usage);
  const std::string_view literal = cursor.next().text;
  std::string path;
  for (std::size_t index = 1; index + 1 < literal.size(); ++index) {
    if (literal[index] == '\\' && (literal[index + 1] == '\\' || literal[index + 1] == '"'))
      ++index;
    path += literal[index];
  }
  return path;
}

std::int64_t parse_constant(Cursor& cursor, const Vocabulary& vocabulary, std::string name) {
  const Place place{.name = std::move(name), .allows_params = true, .is_constant = true};
  return parse_expression(cursor, vocabulary, place).evaluate({});
}

}  // namespace tuner
