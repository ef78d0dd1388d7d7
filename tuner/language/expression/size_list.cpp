#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "tuner/language/expression/lists.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

constexpr std::string_view size_usage = "write `n = 1024, 4096` or `(rows, cols) = (1, 2), (3, 4)`";

// Whether the cursor is at `name =` or `(names) =`.
bool at_assignment(const Cursor& cursor) {
  const std::size_t last = cursor.peek().is("(") ? find_closing(cursor.rest(), 0) : 0;
  return cursor.peek(last + 1).is("=");
}

std::vector<Expression> parse_row(Cursor& cursor, const Vocabulary& vocabulary, std::size_t columns,
                                  const Place& place) {
  if (columns == 1) return {parse_expression(cursor, vocabulary, place)};
  const std::string hint = fmt::format("each entry needs {} values in brackets", columns);
  std::vector<Expression> row;
  for (std::size_t column = 0; column < columns; ++column) {
    cursor.expect(column == 0 ? "(" : ",", hint);
    row.push_back(parse_expression(cursor, vocabulary, place));
    if (cursor.peek().is(".."))
      cursor.fail("paired sizes have no ranges", "give each size by itself: m = 1..64");
  }
  cursor.expect(")", hint);
  return row;
}

void add_range(SizeLine& line, SizeLine::Range range) {
  line.ranges.push_back(range);
  line.rows.push_back({constant_expression(range.first, line.position)});
  line.rows.push_back({constant_expression(range.last, line.position)});
}

// The cursor is at the `..` after `start`.
void parse_range(Cursor& cursor, const Vocabulary& vocabulary, const Expression& start,
                 SizeLine& line) {
  constexpr const char* place = "a range of sizes";
  if (!is_compile_time(start) || !start.tree().inputs.empty())
    throw InputError(start.position(), "the ends of a range must be constants",
                     "such as 1..1 << 20");
  const auto refuse = [&](const char* message, const char* hint) {
    throw InputError(start.position(), message, hint);
  };
  cursor.accept("..");
  const std::int64_t first = start.evaluate({});
  const std::int64_t last = parse_constant(cursor, vocabulary, place);
  if (first < 0) refuse("this range has negative sizes", "sizes are 0 or more");
  if (first > last) refuse("this range is empty", "put the smaller end first");
  if (cursor.accept("times")) {
    const std::int64_t factor = parse_constant(cursor, vocabulary, place);
    if (first < 1 || factor < 2) {
      refuse("this range never grows",
             "with `times`, start at 1 or more and multiply by 2 or more");
    }
    for (std::int64_t value = first; value <= last;) {
      add_range(line, {value, value});
      if (__builtin_mul_overflow(value, factor, &value)) break;
    }
    return;
  }
  const std::int64_t step = cursor.accept("step") ? parse_constant(cursor, vocabulary, place) : 1;
  if (step < 1) refuse("a range of sizes must count up", "try `step 1`");
  add_range(line, {first, last - ((last - first) % step), step});
}

std::size_t find_size(const LexedFile& file, const Names& names, const Token& token) {
  const Name* name = names.find(token.text);
  if (name != nullptr && name->kind == Name::Kind::size) return name->index;
  const std::vector<std::string>& sizes = names.kt().sizes;
  const std::string known =
      sizes.empty() ? "no size has been declared" : "the sizes are " + listing(sizes);
  if (name == nullptr) file.fail(token, "unknown size " + quote(token.text), known);
  file.fail(token, fmt::format("'{}' is a {}, not a size", token.text, kind_name(name->kind)),
            known);
}

void add_line(std::vector<SizeLine>& lines, SizeLine line, const Template& kt) {
  const auto same = std::ranges::find(lines, line.sizes, &SizeLine::sizes);
  if (same != lines.end()) {
    std::ranges::move(line.rows, std::back_inserter(same->rows));
    std::ranges::copy(line.ranges, std::back_inserter(same->ranges));
    return;
  }
  for (const std::size_t size : line.sizes) {
    auto count = std::ranges::count(line.sizes, size);
    for (const SizeLine& other : lines) count += std::ranges::count(other.sizes, size);
    if (count > 1) {
      throw InputError(line.position, fmt::format("size '{}' is given twice", kt.sizes[size]),
                       "list all its values in one place");
    }
  }
  lines.push_back(std::move(line));
}

}  // namespace

std::vector<Token> parse_size_names(Cursor& cursor) {
  const bool paired = cursor.accept("(");
  std::vector<Token> names;
  do {
    names.push_back(cursor.expect_identifier("the name of a size", size_usage));
  } while (paired && cursor.accept(","));
  if (paired) cursor.expect(")", size_usage);
  cursor.expect("=", size_usage);
  return names;
}

void parse_size_rows(Cursor& cursor, const Vocabulary& vocabulary, std::size_t columns,
                     const Place& place, SizeLine& line) {
  do {
    if (line.rows.size() >= limits::problems) {
      cursor.fail(fmt::format("more sizes than the limit of {}", limits::problems), "list fewer");
    }
    std::vector<Expression> row = parse_row(cursor, vocabulary, columns, place);
    if (cursor.peek().is("...")) cursor.fail("unexpected '...'", "a range has two dots: 1..8");
    if (!cursor.peek().is("..")) {
      line.rows.push_back(std::move(row));
    } else if (place.allows_ranges && columns == 1) {
      parse_range(cursor, vocabulary, row.front(), line);
    } else {
      cursor.fail("these sizes have no ranges", "list them one by one");
    }
    if (cursor.at_end()) break;
    cursor.expect(",", size_usage);
  } while (!at_assignment(cursor));
}

void parse_other_sizes(Cursor& cursor, const Vocabulary& vocabulary, const Place& place,
                       std::vector<SizeLine>& lines) {
  do {
    SizeLine line{.position = cursor.position()};
    for (const Token& token : parse_size_names(cursor)) {
      line.sizes.push_back(find_size(cursor.file(), vocabulary.names, token));
    }
    parse_size_rows(cursor, vocabulary, line.sizes.size(), place, line);
    add_line(lines, std::move(line), vocabulary.names.kt());
  } while (!cursor.at_end());
}

}  // namespace tuner
