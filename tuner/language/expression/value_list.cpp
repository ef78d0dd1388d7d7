#include <fmt/core.h>

#include <unordered_set>

#include "tuner/language/expression/lists.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/number.hpp"

namespace tuner {
namespace {

constexpr const char* place = "a list of values";

bool is_constant_let(const Names& names, const Token& token) {
  const Name* name = names.find(token.text);
  if (name == nullptr || name->kind != Name::Kind::let) return false;
  const Expression& value = names.kt().lets[name->index].value;
  return is_compile_time(value) && value.tree().inputs.empty();
}

class ValueList {
 public:
  ValueList(Cursor& cursor, const Vocabulary& vocabulary)
      : cursor_(cursor), vocabulary_(vocabulary) {}

  std::vector<Literal> parse() {
    do {
      item();
    } while (cursor_.accept(","));
    remove_repeats(values_);
    return std::move(values_);
  }

 private:
  void item() {
    const Token start = cursor_.peek();
    const Literal first = parse_value(cursor_, vocabulary_);
    if (cursor_.peek().is("...")) cursor_.fail("unexpected '...'", "a range has two dots: 1..8");
    if (!cursor_.accept("..")) return add(start, first);
    const std::int64_t last = parse_constant(cursor_, vocabulary_, place);
    if (cursor_.accept("times")) return add_geometric(start, first.integer, last);
    add_arithmetic(start, first.integer, last);
  }

  void add_arithmetic(const Token& start, std::int64_t first, std::int64_t last) {
    const std::int64_t step =
        cursor_.accept("step") ? parse_constant(cursor_, vocabulary_, place) : 1;
    if (step == 0) cursor_.file().fail(start, "the step of this range is 0", "try `step 1`");
    const auto within = [&](std::int64_t value) {
      return step > 0 ? value <= last : value >= last;
    };
    if (!within(first)) fail_empty(start);
    for (std::int64_t value = first; within(value);) {
      add(start, integer_literal(value));
      if (__builtin_add_overflow(value, step, &value)) break;
    }
  }

  void add_geometric(const Token& start, std::int64_t first, std::int64_t last) {
    const std::int64_t factor = parse_constant(cursor_, vocabulary_, place);
    if (first < 1 || factor < 2) {
      cursor_.file().fail(start, "this range never grows",
                          "with `times`, start at 1 or more and multiply by 2 or more");
    }
    if (first > last) fail_empty(start);
    for (std::int64_t value = first; value <= last;) {
      add(start, integer_literal(value));
      if (__builtin_mul_overflow(value, factor, &value)) break;
    }
  }

  [[noreturn]] void fail_empty(const Token& start) const {
    cursor_.file().fail(start, "this range is empty",
                        "put the smaller end first, or count down with a negative `step`");
  }

  void add(const Token& start, Literal value) {
    if (values_.size() == limits::values) {
      cursor_.file().fail(start, fmt::format("more values than the limit of {}", limits::values),
                          "thin the range out with `step` or `times`");
    }
    values_.push_back(std::move(value));
  }

  Cursor& cursor_;
  const Vocabulary& vocabulary_;
  std::vector<Literal> values_;
};

}  // namespace

std::vector<Literal> parse_value_list(Cursor& cursor, const Vocabulary& vocabulary) {
  return ValueList(cursor, vocabulary).parse();
}

Literal parse_value(Cursor& cursor, const Vocabulary& vocabulary) {
  const Token& first = cursor.peek();
  const std::size_t length = literal_length(cursor.rest());
  const Token& after = cursor.peek(length);
  if (first.is_any({"", ",", "default", "{", "["}) || first.kind == Token::Kind::string) {
    cursor.fail_expected("a value",
                         "list numbers, identifiers or types with no brackets or quotes");
  }
  const bool is_word = length > 0 && cursor.peek(length - 1).kind != Token::Kind::number;
  const bool stands_alone =
      after.is_any({"", ",", "default"}) || (is_word && after.is_identifier());
  if (length > 0 && stands_alone && !is_constant_let(vocabulary.names, first)) {
    return read_literal(cursor.file(), cursor.take(length));
  }
  if (after.is("..") && length > 0 && !is_word) {
    const std::string_view digits = cursor.peek(length - 1).text;
    if (is_floating_literal(digits) && !exact_integer(digits)) {
      cursor.fail("the ends of a range must be integers", "list floats one by one: 0.5, 1.0, 1.5");
    }
  }
  return integer_literal(parse_constant(cursor, vocabulary, place));
}

void remove_repeats(std::vector<Literal>& values) {
  std::unordered_set<std::string> seen;
  std::vector<Literal> distinct;
  for (Literal& value : values) {
    // 0.5 repeats 0.50, but not 0.5f, which is of another type.
    const bool is_float = value.text.ends_with('f') || value.text.ends_with('F');
    std::string identity =
        value.kind == Literal::Kind::real ? fmt::format("{} {}", value.real, is_float) : value.text;
    if (seen.insert(std::move(identity)).second) distinct.push_back(std::move(value));
  }
  values = std::move(distinct);
}

}  // namespace tuner
