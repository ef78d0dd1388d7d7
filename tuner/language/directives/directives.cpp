#include <fmt/core.h>

#include <array>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/expression/lists.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

void parse_size(Draft& draft, Cursor& cursor) {
  SizeLine line{.position = cursor.position()};
  const std::vector<Token> names = parse_size_names(cursor);
  parse_size_rows(cursor, draft.vocabulary, names.size(),
                  {.name = "a size", .allows_files = true, .allows_ranges = true}, line);
  cursor.expect_end("give each size a line of its own, or pair them: (a, b) = (1, 2)");
  for (const Token& name : names) {
    draft.declare(name, Name::Kind::size, draft.kt.sizes.size());
    line.sizes.push_back(draft.kt.sizes.size());
    draft.kt.sizes.emplace_back(name.text);
  }
  draft.kt.size_lines.push_back(std::move(line));
}

void parse_verify(Draft& draft, Cursor& cursor) {
  parse_other_sizes(cursor, draft.vocabulary, {"a `verify` line"}, draft.kt.verify_lines);
}

std::size_t parse_default(const Draft& draft, Cursor& cursor, const Macro& macro) {
  const Token start = cursor.peek();
  const Literal wanted = parse_value(cursor, draft.vocabulary);
  const Literal* found = find_value(macro.values, wanted);
  if (found == nullptr) {
    draft.file.fail(
        start, fmt::format("the default {} is not a value of '{}'", quote(wanted.text), macro.name),
        "add it to the list, or choose one of " + listing(spellings(macro.values)));
  }
  return found - macro.values.data();
}

void check_value_count(const Draft& draft, const Token& name) {
  std::size_t count = 0;
  for (const Macro& macro : draft.kt.fixed) count += macro.values.size();
  for (const Macro& macro : draft.kt.params) count += macro.values.size();
  if (count <= limits::all_values) return;
  draft.file.fail(name, fmt::format("more values in all than the limit of {}", limits::all_values),
                  "thin the ranges out with `step` or `times`");
}

void parse_macro(Draft& draft, Cursor& cursor, Name::Kind kind) {
  const bool is_fixed = kind == Name::Kind::fixed;
  const std::string_view usage =
      is_fixed ? "write `fixed T = float, double`" : "write `param BLOCK = 32, 64..256 step 64`";
  const Token& name = cursor.expect_identifier("a name", usage);
  cursor.expect("=", usage);
  const Tokens list = cursor.rest();
  Macro macro{.name = std::string(name.text),
              .values = parse_value_list(cursor, draft.vocabulary),
              .position = draft.file.position(name)};
  if (is_fixed) {
    if (cursor.peek().is("default")) {
      cursor.fail("a `fixed` has no default", "each of its values is tuned; did you mean `param`?");
    }
    draft.add({Fragment::Kind::macro_value, list, "the values of " + quote(name.text)});
  }
  if (cursor.accept("default")) macro.default_index = parse_default(draft, cursor, macro);
  cursor.expect_end(suggest(cursor.peek().text, {"default", "step", "times"},
                            "put commas between values, and any `default` last"));
  std::vector<Macro>& macros = is_fixed ? draft.kt.fixed : draft.kt.params;
  draft.declare(name, kind, macros.size());
  macros.push_back(std::move(macro));
  check_value_count(draft, name);
}

void parse_let(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "write `let tile = BLOCK * UNROLL`";
  const Token& name = cursor.expect_identifier("a name", usage);
  cursor.expect("=", usage);
  Expression value = parse_expression(
      cursor, draft.vocabulary,
      {.name = "a `let`", .allows_params = true, .allows_resident_blocks = true, .is_let = true});
  draft.declare(name, Name::Kind::let, draft.kt.lets.size());
  draft.kt.lets.push_back({std::string(name.text), std::move(value)});
}

void parse_require(Draft& draft, Cursor& cursor) {
  draft.kt.requirements.push_back(
      parse_expression(cursor, draft.vocabulary, {.name = "a `require`", .allows_params = true}));
}

void parse_bytes(Draft& draft, Cursor& cursor) {
  if (draft.kt.bytes) cursor.fail("`bytes` is given twice", "add the terms up in one line");
  draft.kt.bytes = parse_expression(cursor, draft.vocabulary, {"`bytes`"});
}

void parse_recorded(Draft& draft, Cursor& cursor) {
  if (draft.kt.recorded) cursor.fail("`recorded` is given twice", "join the conditions with &&");
  draft.kt.recorded = parse_expression(cursor, draft.vocabulary, {"`recorded`"});
}

void parse_flops(Draft& draft, Cursor& cursor) {
  if (draft.kt.flops) cursor.fail("`flops` is given twice", "add the terms up in one line");
  Flops flops{parse_expression(cursor, draft.vocabulary, {"`flops`"})};
  using enum Flops::Precision;
  constexpr std::array<std::pair<std::string_view, Flops::Precision>, 6> words = {{{"fp16", fp16},
                                                                                   {"fp32", fp32},
                                                                                   {"fp64", fp64},
                                                                                   {"tf32", tf32},
                                                                                   {"bf16", bf16},
                                                                                   {"fp8", fp8}}};
  for (const auto& [word, precision] : words) {
    if (!flops.precision && cursor.accept(word)) flops.precision = precision;
  }
  if (flops.precision == fp16 && cursor.accept("tensor")) flops.precision = tensor_fp16;
  cursor.expect_end(
      "the precision is fp16, fp32 or fp64; on tensor cores, tf32, bf16, fp8 or `fp16 tensor`");
  draft.kt.flops = std::move(flops);
}

bool is_arch(std::string_view name) {
  if (!name.starts_with("sm_")) return false;
  name.remove_prefix(3);
  if (name.ends_with('a') || name.ends_with('f')) name.remove_suffix(1);
  return (name.size() == 2 || name.size() == 3) &&
         name.find_first_not_of("0123456789") == std::string_view::npos;
}

void parse_arch(Draft& draft, Cursor& cursor) {
  std::vector<std::string>& archs = draft.kt.archs;
  do {
    if (!is_arch(cursor.peek().text))
      cursor.fail_expected("a target", "write `arch sm_80, sm_90a`");
    const std::string_view arch = cursor.next().text;
    if (std::ranges::find(archs, arch) == archs.end()) archs.emplace_back(arch);
  } while (cursor.accept(","));
}

struct Directive {
  std::string_view keyword;
  void (*parse)(Draft&, Cursor&);
};

template <auto Parse, auto Variant>
void with(Draft& draft, Cursor& cursor) {
  Parse(draft, cursor, Variant);
}

// `options` is missing, since those lines are read first, to find the headers.
constexpr auto directives =
    std::to_array<Directive>({{"size", parse_size},
                              {"fixed", with<parse_macro, Name::Kind::fixed>},
                              {"param", with<parse_macro, Name::Kind::param>},
                              {"let", parse_let},
                              {"require", parse_require},
                              {"in", with<parse_buffer, Buffer::Role::in>},
                              {"out", with<parse_buffer, Buffer::Role::out>},
                              {"inout", with<parse_buffer, Buffer::Role::inout>},
                              {"scratch", with<parse_buffer, Buffer::Role::scratch>},
                              {"constant", with<parse_buffer, Buffer::Role::constant>},
                              {"value", parse_value_line},
                              {"optional", parse_optional},
                              {"tensormap", with<parse_descriptor, false>},
                              {"texture", with<parse_descriptor, true>},
                              {"data", parse_data},
                              {"recorded", parse_recorded},
                              {"launch", parse_launch},
                              {"expect", parse_expect},
                              {"reference", parse_reference},
                              {"baseline", parse_baseline},
                              {"limit", parse_limit},
                              {"tolerance", parse_tolerance},
                              {"compare", parse_compare},
                              {"accept", parse_accept},
                              {"inplace", parse_in_place},
                              {"verify", parse_verify},
                              {"bytes", parse_bytes},
                              {"flops", parse_flops},
                              {"arch", parse_arch}});

[[noreturn]] void fail_unknown(const Cursor& cursor) {
  std::vector<std::string> keywords = {"options"};
  for (const Directive& directive : directives) keywords.emplace_back(directive.keyword);
  const std::string all = "the directives are " + listing(keywords);
  if (cursor.at_end()) cursor.fail_expected("a directive", all);
  cursor.fail("unknown directive " + quote(cursor.peek().text),
              suggest(cursor.peek().text, keywords, all));
}

}  // namespace

void parse_directive(Draft& draft, Cursor cursor) {
  if (cursor.peek().is("options")) return;
  const auto found = std::ranges::find(directives, cursor.peek().text, &Directive::keyword);
  if (found == directives.end()) fail_unknown(cursor);
  check_brackets(draft.file, cursor.rest());
  Cursor rest = cursor;
  rest.take(find_outside_brackets(cursor.rest(), ";"));
  rest.expect_end("each directive needs a line of its own");
  draft.line = cursor.next().line;
  found->parse(draft, cursor);
  cursor.expect_end("the directive is complete before it; is an operator or a comma missing?");
}

}  // namespace tuner
