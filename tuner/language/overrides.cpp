#include "tuner/language/overrides.hpp"

#include <fmt/core.h>

#include <set>

#include "tuner/language/expression/lists.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/expression/separators.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/language/shapes_file.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

const Name& parse_macro_name(Cursor& cursor, const Names& names, Name::Kind kind) {
  constexpr std::string_view usage = "write NAME=VALUES, as in BLOCK=128,256";
  const Token& token = cursor.expect_identifier("a name", usage);
  const Name* name = names.find(token.text);
  if (name == nullptr || name->kind != kind) {
    const std::vector<std::string> known = names.all(kind);
    const std::string what(kind_name(kind));
    cursor.file().fail(
        token,
        name == nullptr
            ? fmt::format("unknown {} {}", what, quote(token.text))
            : fmt::format("'{}' is a {}, not a {}", token.text, kind_name(name->kind), what),
        known.empty() ? "the template has none" : "the template has " + listing(known));
  }
  cursor.expect("=", usage);
  return *name;
}

// A value that the template's own checks have not seen must not slip into an #if as 0.
void check_new_value(const Vocabulary& vocabulary, const Macro& macro, const Literal& value) {
  if (!macro.first_test || is_integer(value) || vocabulary.is_source_macro(value.text)) return;
  throw InputError(*macro.first_test,
                   fmt::format("#if cannot test '{}' when it is {}", macro.name, quote(value.text)),
                   "give it an integer");
}

std::vector<std::vector<Literal>> macro_values(const Template& kt, Name::Kind kind,
                                               const std::vector<std::string>& arguments) {
  const bool is_fixed = kind == Name::Kind::fixed;
  const std::vector<Macro>& macros = is_fixed ? kt.fixed : kt.params;
  const Vocabulary vocabulary(kt);
  std::vector<std::vector<Literal>> lists(macros.size());
  for (const std::string& argument : arguments) {
    const LexedFile file(is_fixed ? "--fixed" : "--param", argument);
    Cursor cursor = argument_cursor(file);
    const std::size_t index = parse_macro_name(cursor, vocabulary.names, kind).index;
    const Macro& macro = macros[index];
    const bool is_plain = !has_flags(macro) && all_integers(macro);
    for (const Literal& value : parse_value_list(cursor, vocabulary)) {
      const bool is_spelt_right = is_plain && value.kind == Literal::Kind::integer;
      const Literal* listed = is_spelt_right ? &value : find_value(macro.values, value);
      if (listed == nullptr) check_new_value(vocabulary, macro, value);
      lists[index].push_back(listed == nullptr ? value : *listed);
    }
    cursor.expect_end("put commas between the values, and repeat the option for another name");
    remove_repeats(lists[index]);
  }
  for (std::size_t index = 0; index < macros.size(); ++index) {
    if (lists[index].empty()) lists[index] = macros[index].values;
  }
  return lists;
}

// Sizes are worked out in the order declared.
void check_order(const Template& kt, const SizeLine& line) {
  for (const std::vector<Expression>& row : line.rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::vector<std::size_t>& used = row[column].uses().sizes;
      if (used.empty() || used.back() < line.sizes[column]) continue;
      throw InputError(row[column].position(),
                       fmt::format("size '{}' cannot be computed from '{}'",
                                   kt.sizes[line.sizes[column]], kt.sizes[used.back()]),
                       "a size may use only those declared above it");
    }
  }
}

// The columns of `line` that are not `replaced`, with no row twice.
SizeLine remainder(const SizeLine& line, const std::set<std::size_t>& replaced) {
  if (!line.ranges.empty() && !replaced.contains(line.sizes.front())) return line;
  SizeLine kept{.position = line.position};
  for (const std::size_t size : line.sizes) {
    if (!replaced.contains(size)) kept.sizes.push_back(size);
  }
  std::set<std::string> seen;
  for (const std::vector<Expression>& row : line.rows) {
    std::vector<Expression> shorter;
    std::string digests;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (replaced.contains(line.sizes[column])) continue;
      digests += shorter.emplace_back(row[column]).digest();
    }
    if (seen.insert(digests).second) kept.rows.push_back(std::move(shorter));
  }
  return kept;
}

}  // namespace

std::vector<std::vector<Literal>> param_values(const Template& kt, const Overrides& overrides) {
  return macro_values(kt, Name::Kind::param, overrides.params);
}

std::vector<std::vector<Literal>> fixed_values(const Template& kt,
                                               const std::vector<std::string>& arguments) {
  return macro_values(kt, Name::Kind::fixed, arguments);
}

std::vector<SizeLine> size_lines(const Template& kt, const Overrides& overrides) {
  const Vocabulary vocabulary(kt);
  std::vector<SizeLine> lines;
  for (const std::string& argument : overrides.sizes) {
    const LexedFile file("--size", argument);
    Cursor cursor = argument_cursor(file);
    reject_split_sizes(file, file.tokens());
    parse_other_sizes(cursor, vocabulary, {.name = "a size", .allows_ranges = true}, lines);
  }
  if (overrides.shapes) lines.push_back(read_shapes(kt, *overrides.shapes, lines));
  std::set<std::size_t> replaced;
  for (const SizeLine& line : lines) {
    check_order(kt, line);
    replaced.insert(line.sizes.begin(), line.sizes.end());
  }
  for (const SizeLine& line : kt.size_lines) {
    SizeLine kept = remainder(line, replaced);
    if (!kept.sizes.empty()) lines.push_back(std::move(kept));
  }
  std::ranges::sort(lines, {}, [](const SizeLine& line) { return line.sizes.front(); });
  return lines;
}

bool has_ranges(const Template& kt, const Overrides& overrides) {
  return overrides.shapes || std::ranges::any_of(size_lines(kt, overrides), [](const auto& line) {
           return !line.ranges.empty();
         });
}

}  // namespace tuner
