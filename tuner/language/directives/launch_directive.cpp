#include <fmt/core.h>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/number.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

constexpr std::string_view launch_usage = "write KERNEL<<<GRID, BLOCK[, SHARED[, STREAM]]>>>(ARGS)";
constexpr std::string_view host_usage =
    "write FUNCTION(ARGS), for a host function of the template; one of ARGS may be `stream`";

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
    return parse_rest(cursor, launch_usage);
  }

  Launch parse_host_call(Cursor& cursor) {
    launch_.is_host = true;
    launch_.position = cursor.position();
    const std::size_t name_length = literal_length(cursor.rest());
    if (name_length == 0 || !(cursor.peek().is_identifier() || cursor.peek().is("::")))
      cursor.fail_expected("the name of a function", host_usage);
    launch_.kernel =
        draft_.add({Fragment::Kind::kernel, cursor.take(name_length), "a template argument"});
    launch_.grid.fill(constant_expression(1, launch_.position));
    launch_.block = launch_.grid;
    launch_.shared_bytes = launch_.stream = constant_expression(0, launch_.position);
    return parse_rest(cursor, host_usage);
  }

 private:
  Launch parse_rest(Cursor& cursor, std::string_view usage) {
    cursor.expect("(", usage);
    if (!cursor.peek().is(")")) {
      do {
        launch_.arguments.push_back(parse_argument(cursor));
      } while (cursor.accept(","));
    }
    cursor.expect(")", "put commas between the arguments");
    parse_clauses(cursor);
    return std::move(launch_);
  }

  static void pass_chevrons(Cursor& cursor, std::string_view chevrons) {
    const std::size_t length = chevron_length(cursor.rest(), 0, chevrons);
    if (length == 0) cursor.fail_expected(quote(chevrons), launch_usage);
    cursor.take(length);
  }

  Expression expression(Cursor& cursor, std::string place, bool allows_resident_blocks) const {
    return parse_expression(cursor, draft_.vocabulary,
                            {.name = std::move(place),
                             .allows_params = !launch_.is_host,
                             .allows_resident_blocks = allows_resident_blocks && !launch_.is_host,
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
    if (auto address = parse_address(
            draft_, cursor,
            {.name = "an argument", .allows_params = !launch_.is_host, .owner = owner_})) {
      argument.source = std::move(*address);
      if (!cursor.peek().is_any({",", ")"}))
        cursor.fail_expected(
            "',' or ')'",
            "an address is `x`, `x + EXPR` or `&x[EXPR]`; its elements cannot be passed");
    } else if (read_name(tokens, argument) || read_as_bytes(tokens, argument) ||
               read_wide_number(tokens, argument)) {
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
    } else if (launch_.is_host && name == nullptr && tokens.front().is("stream")) {
      argument.source = Argument::Stream{};
    } else if (name != nullptr && name->kind == Name::Kind::value) {
      argument.source = Argument::OfValue{name->index};
    } else if (name != nullptr && name->is_macro() && !all_integers(names.macro(*name))) {
      argument.source = Argument::OfMacro{name->kind == Name::Kind::fixed, name->index};
    } else {
      return false;
    }
    return true;
  }

  bool read_as_bytes(Tokens tokens, Argument& argument) const {
    if (!token_at(tokens, 0).is("as_bytes") || !token_at(tokens, 1).is("(")) return false;
    if (tokens.size() != 4 || launch_.is_host || !read_name(tokens.subspan(2, 1), argument) ||
        !std::holds_alternative<Argument::OfValue>(argument.source)) {
      draft_.file.fail(tokens[0], "as_bytes() takes the name of a `value`, and is only for kernels",
                       "declare a struct with the parameter's layout, and a `value` of it");
    }
    return argument.is_as_bytes = true;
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

  void parse_attribute(Cursor& cursor) {
    const auto& all = launch::attributes;
    const std::string_view name = cursor.peek().text;
    std::size_t at = std::ranges::find(all, name, &launch::Attribute::name) - all.begin();
    if (at == all.size()) {
      std::vector<std::string> names;
      for (const launch::Attribute& each : all) {
        if (std::ranges::count(names, each.name) == 0) names.emplace_back(each.name);
      }
      cursor.fail_expected("a launch attribute", "there are " + listing(names));
    }
    cursor.next();
    if (all[at].is_flag) {
      launch_.attributes[at] = constant_expression(1, launch_.position);
      return;
    }
    const std::string usage =
        fmt::format("{} takes its numbers in brackets, as in `{}(2)`", quote(name), name);
    cursor.expect("(", usage);
    do {
      launch_.attributes[at++] = expression(cursor, quote(name), false);
    } while (at < all.size() && all[at].name == name && cursor.accept(","));
    cursor.expect(")", usage);
  }

  void parse_swap(Cursor& cursor) {
    constexpr std::string_view usage =
        "write `swap(a, b)`, where one is `scratch` and the other `scratch`, `out` or `inout`";
    Template& kt = draft_.kt;
    const Cursor start = cursor;
    cursor.expect("(", usage);
    std::size_t kept = parse_buffer_name(draft_, cursor, usage);
    cursor.expect(",", usage);
    std::size_t spare = parse_buffer_name(draft_, cursor, usage);
    cursor.expect(")", usage);
    const auto is_scratch = [&](std::size_t at) {
      return kt.buffers[at].role == Buffer::Role::scratch;
    };
    if (!is_scratch(spare) || (is_scratch(kept) && spare < kept)) std::swap(kept, spare);
    if (kept == spare || !is_scratch(spare) || !(is_scratch(kept) || kt.buffers[kept].is_output()))
      start.fail("these two buffers cannot be swapped", usage);
    const auto shares_one = [&](const launch::Swap& each) {
      return each.kept == kept || each.spare == spare || each.kept == spare || each.spare == kept;
    };
    const std::size_t at = std::ranges::find_if(kt.swaps, shares_one) - kt.swaps.begin();
    if (at == limits::swaps)
      start.fail(fmt::format("more swapped pairs than the limit of {}", limits::swaps),
                 "split the template");
    if (at == kt.swaps.size())
      kt.swaps.push_back({kept, spare, kt.buffers[kept].role == Buffer::Role::inout});
    if (kt.swaps[at].kept != kept || kt.swaps[at].spare != spare ||
        std::ranges::count(launch_.swaps, at) != 0)
      start.fail("one of these buffers is already swapped",
                 "a buffer has the same partner on every line, and is swapped once on each");
    launch_.swaps.push_back(at);
  }

  void parse_clauses(Cursor& cursor) {
    constexpr std::string_view clauses =
        "after the arguments come `with cooperative` or other attributes, `repeat EXPR`, `swap(a, "
        "b)` and `if EXPR`";
    while (!cursor.at_end()) {
      if (!launch_.is_host && cursor.accept("with")) {
        do {
          parse_attribute(cursor);
        } while (cursor.accept(","));
      } else if (!launch_.count && cursor.accept("repeat")) {
        launch_.count = expression(cursor, "the count of a `repeat`", false);
      } else if (cursor.accept("swap")) {
        parse_swap(cursor);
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

void require_room(const std::vector<Launch>& lines, const Cursor& cursor) {
  if (lines.size() < limits::launches) return;
  cursor.fail(fmt::format("more launches than the limit of {}", limits::launches),
              "split the template");
}

bool has_chevrons(const Cursor& cursor) {
  return std::ranges::any_of(cursor.rest(), [](const Token& token) { return token.is(">>>"); }) ||
         kernel_tokens(cursor.rest()).size() != cursor.rest().size();
}

}  // namespace

Tokens kernel_tokens(Tokens launch) { return launch.first(find_chevrons(launch, "<<<")); }

void parse_launch(Draft& draft, Cursor& cursor) {
  std::vector<Launch>& lines = draft.kt.launches;
  require_room(lines, cursor);
  lines.push_back(LaunchParser(draft, {false, lines.size()}).parse(cursor));
}

void parse_reference(Draft& draft, Cursor& cursor) {
  std::vector<Launch>& lines = draft.kt.references;
  require_room(lines, cursor);
  const bool is_host = !has_chevrons(cursor);
  if (!lines.empty() && lines.front().is_host != is_host) {
    cursor.fail("one `reference` launches a kernel, and another calls a host function",
                "let the host function launch that kernel");
  }
  LaunchParser parser(draft, {true, lines.size()});
  lines.push_back(is_host ? parser.parse_host_call(cursor) : parser.parse(cursor));
}

void parse_baseline(Draft& draft, Cursor& cursor) {
  if (!draft.kt.baseline.empty()) cursor.fail("`baseline` is given twice", "keep the faster one");
  if (has_chevrons(cursor))
    cursor.fail("a `baseline` is a host function", "write one that launches this kernel");
  draft.kt.baseline.push_back(LaunchParser(draft, {}).parse_host_call(cursor));
}

}  // namespace tuner
