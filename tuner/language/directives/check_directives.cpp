#include <fmt/core.h>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/syntax/number.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

double parse_bound(const Draft& draft, Cursor& cursor, const std::string& place) {
  const Names& names = draft.vocabulary.names;
  if (const Name* name = names.find(cursor.peek().text); name && name->kind == Name::Kind::param) {
    fail_param_in_problem(draft.file, cursor.peek(), names.macro(*name), place);
  }
  if (cursor.peek().kind != Token::Kind::number) {
    cursor.fail_expected("a number that is not negative", "as in `rel 1e-4 abs 1e-6`");
  }
  return as_double(read_number(draft.file, cursor.next()));
}

std::int64_t parse_ulps(const Draft& draft, Cursor& cursor, const std::string& place) {
  const Cursor start = cursor;
  const std::int64_t ulps =
      parse_expression(cursor, draft.vocabulary, {.name = place, .is_constant = true}).evaluate({});
  if (ulps < 0) start.fail("a tolerance may not be negative", "as in `ulp 4`");
  return ulps;
}

}  // namespace

Buffer& parse_output(Draft& draft, Cursor& cursor, std::string_view directive) {
  std::vector<std::string> outputs;
  for (const Buffer& buffer : draft.kt.buffers) {
    if (buffer.is_output()) outputs.push_back(buffer.name);
  }
  const std::string hint =
      fmt::format("{} is for an `out` or `inout` buffer declared above it", directive);
  const Token& token = cursor.expect_identifier("the name of an output", hint);
  const Name* name = draft.vocabulary.names.find(token.text);
  if (name == nullptr) {
    draft.file.fail(token, "unknown name " + quote(token.text), suggest(token.text, outputs, hint));
  }
  if (name->kind != Name::Kind::buffer || !draft.kt.buffers[name->index].is_output()) {
    draft.file.fail(token, quote(token.text) + " is not an output", hint);
  }
  return draft.kt.buffers[name->index];
}

void parse_tolerance(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "a tolerance is `exact`, `ulp N`, or `rel R` and/or `abs A`";
  const Cursor start = cursor;
  Buffer& buffer = parse_output(draft, cursor, "`tolerance`");
  if (buffer.tolerance) start.fail(quote(buffer.name) + " already has a tolerance", usage);
  const std::string place = "the `tolerance` of " + quote(buffer.name);
  if (!cursor.peek().is_any({"exact", "ulp", "rel", "abs"}))
    cursor.fail_expected("a tolerance", usage);
  Tolerance& tolerance = buffer.tolerance.emplace();
  if (cursor.accept("ulp")) {
    tolerance.ulps = parse_ulps(draft, cursor, place);
  } else if (!cursor.accept("exact")) {
    const bool relative_first = cursor.next().is("rel");
    (relative_first ? tolerance.relative : tolerance.absolute) = parse_bound(draft, cursor, place);
    if (cursor.accept(relative_first ? "abs" : "rel")) {
      (relative_first ? tolerance.absolute : tolerance.relative) =
          parse_bound(draft, cursor, place);
    }
  }
  cursor.expect_end(usage);
}

void parse_limit(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "write `limit workspace BYTES` or `limit error SHARE`";
  Template& kt = draft.kt;
  if ((cursor.peek().is("workspace") && kt.most_workspace) ||
      (cursor.peek().is("error") && kt.most_error))
    cursor.fail("this limit is given twice", "keep the lower one");
  if (cursor.accept("workspace")) {
    kt.most_workspace = parse_expression(cursor, draft.vocabulary, {"a `limit`"});
  } else if (cursor.accept("error")) {
    kt.most_error = parse_bound(draft, cursor, "a `limit`");
  } else {
    cursor.fail_expected("`workspace` or `error`", usage);
  }
}

void parse_compare(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage =
      "write `compare y unordered`, `compare y first count`, or both";
  const Cursor start = cursor;
  Buffer& buffer = parse_output(draft, cursor, "`compare`");
  if (buffer.is_unordered || buffer.count_buffer)
    start.fail(quote(buffer.name) + " already has a `compare` line", usage);
  do {
    if (cursor.accept("unordered")) {
      buffer.is_unordered = true;
    } else if (!buffer.count_buffer && cursor.accept("first")) {
      const Cursor name = cursor;
      const Buffer& count = parse_output(draft, cursor, "`first`");
      if (&count == &buffer)
        name.fail("a buffer cannot hold its own count", "give the count an output of its own");
      buffer.count_buffer = &count - draft.kt.buffers.data();
    } else {
      cursor.fail_expected("`unordered` or `first`", usage);
    }
  } while (!cursor.at_end());
}

void parse_accept(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "write `accept y[i] if C++`";
  const Cursor start = cursor;
  Buffer& buffer = parse_output(draft, cursor, "`accept`");
  if (buffer.predicate)
    start.fail(quote(buffer.name) + " already has an `accept`", "join the conditions with &&");
  cursor.expect("[", usage);
  const Token& index = cursor.expect_identifier("a name for the index", usage);
  draft.vocabulary.names.check_available(draft.file, index);
  cursor.expect("]", usage);
  cursor.expect("if", usage);
  if (cursor.at_end()) cursor.fail_expected("a C++ condition", usage);
  buffer.predicate = {std::string(index.text),
                      draft.add({Fragment::Kind::predicate, cursor.take(cursor.rest().size()),
                                 "the `accept` of " + quote(buffer.name), index.text})};
}

}  // namespace tuner
