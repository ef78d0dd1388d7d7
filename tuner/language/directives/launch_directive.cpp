#include <fmt/core.h>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/number.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

constexpr std::string_view launch_usage = "write KERNEL<<<GRID, BLOCK[, SHARED[, STREAM]]>>>(ARGS)";

// How many tokens at `index` spell `<<<`, or `>>>`, which formatters split into `>> >`; else 0.
std::size_t chevron_length(Tokens tokens, std::size_t index, std::string_view chevrons) {
  std::string text;
  std::size_t length = 0;
  while (text.size() < chevrons.size() && index + length < tokens.size()) {
    text += tokens[index + length++].text.substr(0, chevrons.size() + 1);
  }
  return text == chevrons ? length : 0;
}

std::size_t find_chevrons(Tokens tokens, std::string_view chevrons) {
  std::size_t index = 0;
  while (index < tokens.size() && chevron_length(tokens, index, chevrons) == 0) {
    index = (tokens[index].opens() ? find_closing(tokens, index) : index) + 1;
  }
  return std::min(index, tokens.size());
}

class LaunchParser {
 public:
  LaunchParser(Draft& draft, Expression::Tree::Owner owner) : draft_(draft), owner_(owner) {}

  Launch parse(Cursor& cursor) {
    launch_.position = cursor.position();
    const Tokens kernel = kernel_tokens(cursor.rest());
    const std::size_t name_length = literal_length(kernel);
    if (name_length == 0 || !(cursor.peek().is_identifier() || cursor.peek().is("::")))
      cursor.fail_expected("the name of a kernel", launch_usage);
    cursor.take(name_length);
    pass_chevrons(cursor, "<<<");
    launch_.kernel = draft_.add({Fragment::Kind::kernel, kernel, "a template argument"});

    Cursor geometry(draft_.file, cursor.take(find_chevrons(cursor.rest(), ">>>")));
    parse_geometry(geometry);
    pass_chevrons(cursor, ">>>");
    cursor.expect("(", launch_usage);
    if (!cursor.peek().is(")")) {
      do {
        launch_.arguments.push_back(parse_argument(cursor));
      } while (cursor.accept(","));
    }
    cursor.expect(")", "put commas between the arguments");
    parse_clauses(cursor);
    return std::move(launch_);
  }

 private:
  static void pass_chevrons(Cursor& cursor, std::string_view chevrons) {
    const std::size_t length = chevron_length(cursor.rest(), 0, chevrons);
    if (length == 0) cursor.fail_expected(quote(chevrons), launch_usage);
    cursor.take(length);
  }

  Expression expression(Cursor& cursor, std::string place, bool allows_resident_blocks) const {
    return parse_expression(cursor, draft_.vocabulary,
                            {.name = std::move(place),
                             .allows_params = true,
                             .allows_resident_blocks = allows_resident_blocks,
                             .owner = owner_});
  }

  std::array<Expression, 3> extents(Cursor& cursor, bool is_grid) const {
    std::array<Expression, 3> extents;
    extents.fill(constant_expression(1, cursor.position()));
    const std::string place = is_grid ? "a grid" : "a block";
    const bool is_dim3 = cursor.peek().is("dim3") && cursor.peek(1).is_any({"(", "{"});
    if (is_dim3) cursor.next();
    if (!is_dim3 && !cursor.peek().is("{")) {
      extents[0] = expression(cursor, place, is_grid);
      return extents;
    }
    const std::string_view closer = cursor.next().is("(") ? ")" : "}";
    std::size_t count = 0;
    do {
      extents.at(count++) = expression(cursor, place, is_grid);
    } while (count < extents.size() && cursor.accept(","));
    cursor.expect(closer, "dim3 takes one to three extents");
    return extents;
  }

  void parse_geometry(Cursor& cursor) {
    launch_.shared_bytes = launch_.stream = constant_expression(0, launch_.position);
    launch_.grid = extents(cursor, true);
    cursor.expect(",", launch_usage);
    launch_.block = extents(cursor, false);
    if (cursor.accept(",")) launch_.shared_bytes = expression(cursor, "the shared bytes", false);
    if (cursor.accept(",")) launch_.stream = expression(cursor, "a stream", false);
    cursor.expect_end(launch_usage);
  }

  Argument parse_argument(Cursor& cursor) const {
    const Tokens rest = cursor.rest();
    std::size_t length = 0;
    while (length < rest.size() && !rest[length].is_any({",", ")"})) {
      length = (rest[length].opens() ? find_closing(rest, length) : length) + 1;
    }
    const Tokens tokens = rest.first(std::min(length, rest.size()));
    Argument argument{.text = as_written(tokens), .position = cursor.position()};
    if (read_name(tokens, argument) || read_wide_number(tokens, argument)) {
      cursor.take(tokens.size());
    } else {
      argument.source = expression(cursor, "an argument", true);
    }
    return argument;
  }

  bool read_name(Tokens tokens, Argument& argument) const {
    if (tokens.size() != 1) return false;
    const Names& names = draft_.vocabulary.names;
    const Name* name = names.find(tokens.front().text);
    if (tokens.front().is_any({"nullptr", "NULL"})) {
      argument.source = Argument::Null{};
    } else if (name != nullptr && name->kind == Name::Kind::buffer) {
      argument.source = Argument::OfBuffer{name->index};
    } else if (name != nullptr && name->kind == Name::Kind::value) {
      argument.source = Argument::OfValue{name->index};
    } else if (name != nullptr && name->is_macro() && !all_integers(names.macro(*name))) {
      argument.source = Argument::OfMacro{name->kind == Name::Kind::fixed, name->index};
    } else {
      return false;
    }
    return true;
  }

  // A number literal that no EXPR can hold.
  bool read_wide_number(Tokens tokens, Argument& argument) const {
    if (tokens.empty() || tokens.back().kind != Token::Kind::number ||
        literal_length(tokens) != tokens.size()) {
      return false;
    }
    const std::string_view text = tokens.back().text;
    const bool negative = tokens.front().is("-");
    Number number = read_number(draft_.file, tokens.back());
    if (auto* real = std::get_if<double>(&number)) {
      if (text.ends_with('f') || text.ends_with('F')) *real = static_cast<float>(*real);
      if (negative) *real = -*real;
    } else if (negative || std::holds_alternative<std::int64_t>(number)) {
      return false;
    }
    argument.source = number;
    return true;
  }

  void parse_clauses(Cursor& cursor) {
    constexpr std::string_view clauses =
        "after the arguments come `with cooperative` and `if EXPR`";
    while (!cursor.at_end()) {
      if (cursor.accept("with")) {
        std::size_t at = 0;
        while (at < launch::attributes.size() && !cursor.accept(launch::attributes[at].name)) ++at;
        if (at == launch::attributes.size()) cursor.expect(launch::attributes[0].name, clauses);
        launch_.attributes.at(at) = constant_expression(1, launch_.position);
      } else if (!launch_.condition && cursor.accept("if")) {
        launch_.condition = expression(cursor, "the condition of a launch", false);
      } else {
        cursor.expect_end(clauses);
      }
    }
  }

  Draft& draft_;
  Expression::Tree::Owner owner_;
  Launch launch_;
};

}  // namespace

Tokens kernel_tokens(Tokens launch) { return launch.first(find_chevrons(launch, "<<<")); }

void parse_launch(Draft& draft, Cursor& cursor, bool is_reference) {
  std::vector<Launch>& lines = is_reference ? draft.kt.references : draft.kt.launches;
  if (lines.size() == limits::launches) {
    cursor.fail(fmt::format("more launches than the limit of {}", limits::launches),
                "split the template");
  }
  lines.push_back(LaunchParser(draft, {is_reference, lines.size()}).parse(cursor));
}

}  // namespace tuner
