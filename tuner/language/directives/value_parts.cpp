#include <algorithm>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// Whether the tokens end with a bracket that opens at `open`.
bool is_bracketed_from(Tokens tokens, std::size_t open, std::string_view bracket) {
  return token_at(tokens, open).is(bracket) && find_closing(tokens, open) + 1 == tokens.size();
}

// `1e6` and `1u` are other numbers in C++ than in an EXPR, and sizeof makes a difference unsigned.
bool means_the_same_in_cpp(Tokens code) {
  const auto has = [&](std::string_view text) {
    return std::ranges::count(code, text, &Token::text) != 0;
  };
  return !(has("sizeof") && (has("-") || has("~"))) &&
         std::ranges::none_of(code, [](const Token& token) {
           return token.kind == Token::Kind::number &&
                  token.text.find_first_of(token.text.starts_with("0x") ? ".pPuU" : ".eEuU") !=
                      std::string_view::npos;
         });
}

// What `parse` makes of the code, if it takes all of it and C++ means the same by it.
template <class Parse>
auto read_whole(const Draft& draft, Tokens code, Parse parse) {
  std::invoke_result_t<Parse, Cursor&> result;
  if (code.empty() || !means_the_same_in_cpp(code)) return result;
  std::vector<Snippet>& sized_types = draft.kt.sized_types;
  const std::size_t known_types = sized_types.size();
  Cursor cursor(draft.file, code);
  try {
    result = parse(cursor);
  } catch (const InputError&) {
    result.reset();  // It is other C++.
  }
  // A new operand of sizeof would change what the stored results of the template have to hold.
  if (!cursor.at_end() || sized_types.size() != known_types) result.reset();
  sized_types.resize(known_types);
  return result;
}

// C++17 allows none where a probe asks whether an initializer calls anything.
bool has_lambda(Tokens code) {
  const auto ends_captures = [](const Token& one, const Token& next) {
    return one.is("]") && next.is_any({"(", "{"});
  };
  return std::ranges::adjacent_find(code, ends_captures) != code.end();
}

// Takes an initializer apart, through braces and casts, down to addresses, EXPRs and other values.
class PartFinder {
 public:
  PartFinder(const Draft& draft, Value& value) : draft_(draft), value_(value) {}

  void read(Tokens code) {
    if (std::ranges::none_of(
            code, [&](const Token& token) { return varies(code, &token - code.data()); }))
      return keep(code);
    if (code[0].is(".") && token_at(code, 2).is("=")) return read_between(code, 3, code.size());
    if (read_part(code, std::nullopt) || read_cast(code) || read_list(code) || read_real(code))
      return;
    if (unknown.empty()) unknown = code;
  }

  Tokens unknown;  // The first member that is none of those.

 private:
  [[nodiscard]] const Name* name_at(Tokens code, std::size_t at) const {
    const bool is_variable = is_free_name(code, at) && !token_at(code, at + 1).is("(");
    return is_variable ? draft_.vocabulary.names.find(code[at].text) : nullptr;
  }

  [[nodiscard]] bool varies(Tokens code, std::size_t at) const {
    const Name* name = name_at(code, at);
    return name != nullptr && !name->is_macro();
  }

  void keep(Tokens code) { value_.text_after += " " + as_written(code); }

  void read_between(Tokens code, std::size_t begin, std::size_t end) {
    keep(code.first(begin));
    read(code.subspan(begin, end - begin));
    keep(code.subspan(end));
  }

  bool add_part(Tokens code, Value::Part part) {
    part.code = {as_written(code), draft_.file.position(code[0])};
    part.text_before = std::exchange(value_.text_after, {});
    value_.parts.push_back(std::move(part));
    return true;
  }

  bool read_part(Tokens code, std::optional<Scalar> cast) {
    if (const std::optional<Expression> number = as_expression(draft_, code)) {
      using enum Expression::Tree::Op;
      const auto root = number->tree().nodes.back().op;
      const bool is_test = root == logical_not || (root >= same && root <= logical_or) ||
                           (root >= less && root <= not_equal);
      return add_part(code, {*number, cast, is_test});
    }
    if (cast || code.empty()) return false;
    if (const Name* name = name_at(code, 0); code.size() == 1 && name != nullptr &&
                                             name->kind == Name::Kind::value &&
                                             name->index < draft_.kt.values.size())
      return add_part(code, {Argument::OfValue{name->index}});
    const auto address = read_whole(
        draft_, code, [&](Cursor& cursor) { return parse_address(draft_, cursor, {"a value"}); });
    return address && add_part(code, {*address});
  }

  bool read_real(Tokens code) {
    const std::optional<RealFormula> formula = as_real_formula(draft_, code);
    return formula && add_part(code, {*formula, formula->type});
  }

  // `static_cast<T>(x)`, `int(x)` or `(T)x`.
  bool read_cast(Tokens code) {
    Tokens type;
    std::size_t operand = 1;
    if (code[0].is_any({"static_cast", "const_cast", "reinterpret_cast"}) &&
        token_at(code, 1).is("<")) {
      operand = find_closing(code, 1) + 1;
      if (operand >= code.size()) return false;
      type = code.subspan(2, operand - 3);
    } else if (code[0].is("(")) {
      operand = find_closing(code, 0) + 1;
      if (operand == code.size()) return read_between(code, 1, operand - 1), true;
      type = code.subspan(1, operand - 2);
      if (std::ranges::any_of(
              type, [&](const Token& token) { return varies(type, &token - type.data()); }))
        return false;
    } else if (const auto named = builtin_type(code[0].text); named && named->lanes == 1) {
      type = code.first(1);
    } else {
      return false;
    }
    // A cast binds more tightly than any operator between two operands.
    if (operand + 1 != code.size() && !is_bracketed_from(code, operand, "(") &&
        !(code[operand].is("&") && is_bracketed_from(code, operand + 2, "[")))
      return false;
    const auto builtin = builtin_type(as_written(type));
    const bool is_integer = builtin && builtin->lanes == 1 && !is_floating(builtin->scalar) &&
                            builtin->scalar != Scalar::boolean;
    if (!is_integer || !read_part(code.subspan(operand), builtin->scalar))
      read_between(code, operand, code.size());
    return true;
  }

  // `{a, b}`, `Type{a, b}`, `dim3(a, b)` or `make_int2(a, b)`. Other calls could do anything.
  bool read_list(Tokens code) {
    std::string_view maker = code[0].text;
    if (maker.starts_with("make_")) maker.remove_prefix(std::size("make_") - 1);
    const bool is_vector = builtin_type(maker) && is_bracketed_from(code, 1, "(");
    const std::size_t open =
        is_vector ? 1 : std::ranges::find(code, "{", &Token::text) - code.begin();
    const auto is_of_type = [](const Token& token) {
      return token.kind != Token::Kind::symbol || token.is_any({"::", "<", ">", ">>", ","});
    };
    if (!is_vector &&
        !(is_bracketed_from(code, open, "{") && std::ranges::all_of(code.first(open), is_of_type)))
      return false;
    for (std::size_t at = 0; at < open; ++at) {
      if (varies(code, at)) return false;
    }
    keep(code.first(open + 1));
    for (Tokens rest = code.subspan(open + 1, code.size() - open - 2); !rest.empty();) {
      const std::size_t comma = find_outside_brackets(rest, ",");
      const std::size_t end = std::min(comma + 1, rest.size());
      read_between(rest.first(end), 0, comma);
      rest = rest.subspan(end);
    }
    keep(code.last(1));
    return true;
  }

  const Draft& draft_;
  Value& value_;
};

}  // namespace

std::size_t parse_buffer_name(const Draft& draft, Cursor& cursor, std::string_view usage) {
  const Token& token = cursor.expect_identifier("the name of a buffer", usage);
  const Names& names = draft.vocabulary.names;
  const Name* name = names.find(token.text);
  if (name == nullptr || name->kind != Name::Kind::buffer) {
    draft.file.fail(token, quote(token.text) + " is not a buffer declared above",
                    suggest(token.text, names.all(Name::Kind::buffer), usage));
  }
  return name->index;
}

std::optional<Argument::OfBuffer> parse_address(const Draft& draft, Cursor& cursor,
                                                const Place& place) {
  const Name* name = draft.vocabulary.names.find(cursor.peek(cursor.peek().is("&") ? 1 : 0).text);
  if (name == nullptr || name->kind != Name::Kind::buffer) return std::nullopt;
  constexpr std::string_view usage = "an address is `x`, `x + EXPR` or `&x[EXPR]`";
  const bool is_element = cursor.accept("&");
  cursor.next();
  Argument::OfBuffer address{name->index};
  if (is_element) cursor.expect("[", usage);
  if (is_element || cursor.accept("+"))
    address.offset = parse_expression(cursor, draft.vocabulary, place);
  if (is_element) cursor.expect("]", usage);
  return address;
}

std::optional<Expression> as_expression(const Draft& draft, Tokens code) {
  return read_whole(draft, code, [&](Cursor& cursor) {
    return std::optional(parse_expression(cursor, draft.vocabulary, {"a value"}));
  });
}

void find_parts(const Draft& draft, Tokens code, Value& value) {
  PartFinder finder(draft, value);
  finder.read(code);
  const bool has_address = std::ranges::any_of(value.parts, [&](const Value::Part& part) {
    const auto* other = std::get_if<Argument::OfValue>(&part.source);
    return other != nullptr ? draft.kt.values[other->index].origin == Value::Origin::launcher
                            : std::holds_alternative<Argument::OfBuffer>(part.source);
  });
  const bool is_too_long = value.parts.size() > limits::value_parts;
  if (has_address && is_too_long) {
    draft.file.fail(code.front(),
                    "more addresses, sizes and values in one value than the limit of " +
                        std::to_string(limits::value_parts),
                    "split the struct");
  }
  if (has_address && !finder.unknown.empty()) {
    draft.file.fail(
        finder.unknown.front(), "a launcher cannot work out " + quote(as_written(finder.unknown)),
        "beside an address, a member is an EXPR, a formula with no macro or integer cast, a "
        "constant or the "
        "name of a `value`; give anything else a `value` line, and callers will pass it");
  }
  const bool is_empty = code.back().is("}") && token_at(code, code.size() - 2).is("{");
  if (has_address) {
    value.origin = Value::Origin::launcher;
  } else if (finder.unknown.empty() && !is_too_long && !has_lambda(code) &&
             (is_empty || !value.parts.empty())) {
    value.origin = Value::Origin::either;
  } else {
    value.parts.clear();
  }
}

}  // namespace tuner
