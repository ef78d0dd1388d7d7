#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/directives/draft.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/number.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

using Role = Buffer::Role;

struct Typed {
  Tokens type;
  Token name;
};

// The `TYPE name` before `mark`, which is passed too.
Typed parse_typed_name(Cursor& cursor, std::string_view mark, std::string_view usage) {
  while (cursor.accept("const")) continue;
  const Tokens rest = cursor.rest();
  const std::size_t length =
      std::min(find_outside_brackets(rest, "["), find_outside_brackets(rest, "="));
  if (length < 2) cursor.fail("a type and a name must come first", usage);
  Tokens type = cursor.take(length - 1);
  if (type.back().is("::") || type.back().is(":")) {
    cursor.fail("a name here cannot be qualified",
                "bring it into the global scope: `using space::name;`");
  }
  if (type.back().is("const")) type = type.first(type.size() - 1);
  const Token& name = cursor.expect_identifier("a name", usage);
  cursor.expect(mark, usage);
  return {type, name};
}

Tokens rest_as_code(Cursor& cursor, std::string_view usage) {
  if (cursor.at_end()) cursor.fail_expected("a C++ expression", usage);
  return cursor.take(cursor.rest().size());
}

// Whether all that is left is `function(…)`.
bool is_call_of(const Cursor& cursor, std::string_view function) {
  return cursor.peek().is(function) && cursor.peek(1).is("(") &&
         find_closing(cursor.rest(), 1) + 1 == cursor.rest().size();
}

FileData parse_file_call(const Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "write file(\"x.npy\")";
  const Position position = cursor.position();
  cursor.take(2);
  const std::string name = parse_path(cursor, usage);
  cursor.expect(")", usage);
  if (!draft.kt.data_folders.empty()) return {name, nullptr, position, true};
  const auto path = std::filesystem::path(draft.kt.path).parent_path() / name;
  return {file_name(path), draft.store.read_data(path, position), position};
}

RandomInit parse_random(Draft& draft, Cursor& cursor, const std::string& place) {
  const bool is_normal = cursor.peek().is("normal");
  const std::string_view usage = is_normal ? "write normal(mean, sd)" : "write random(lo, hi)";
  cursor.take(2);
  const auto bound = [&](std::string_view end) {
    const Tokens inside = cursor.rest().first(cursor.rest().size() - 1);
    const std::size_t length = find_outside_brackets(inside, ",");
    if (length == 0) cursor.fail_expected(is_normal ? "a number" : "a bound", usage);
    Snippet snippet = draft.add({Fragment::Kind::init, cursor.take(length), place});
    cursor.expect(end, usage);
    return snippet;
  };
  Snippet low = bound(",");
  return {std::move(low), bound(")"), is_normal};
}

// A formula may call a function of the user's with the same name, as in normal(i, 7).
bool is_normal_call(const Cursor& cursor) {
  if (!is_call_of(cursor, "normal")) return false;
  return std::ranges::none_of(cursor.rest(), [](const Token& token) { return token.is("i"); });
}

// Addresses change from run to run, so such an element is built like a value, and then stored.
std::optional<Formula> built_element(Draft& draft, Tokens code, Buffer& buffer,
                                     const std::string& place) {
  Value value{"tuner_value_of_" + buffer.name, buffer.type, {}, buffer.position};
  if (code.back().is("}")) find_parts(draft, code, value);
  if (value.origin != Value::Origin::launcher) return std::nullopt;
  const auto is_index = [](const Token& token) { return token.is("i"); };
  if (buffer.role != Role::constant || buffer.length.text() != "1" ||
      std::ranges::any_of(code, is_index)) {
    draft.file.fail(code.front(),
                    quote(buffer.name) + " would hold addresses, which change from run to run",
                    "only a `value`, or a `constant` of one element, can hold them");
  }
  value.code = draft.add({Fragment::Kind::value_with_addresses, code, place});
  buffer.built_from = draft.kt.values.size();
  const Value& added = draft.kt.values.emplace_back(std::move(value));
  return Formula{"i", {added.name, added.code.position}};
}

Init parse_init(Draft& draft, Cursor& cursor, Buffer& buffer) {
  if (buffer.role == Role::out) {
    cursor.fail(
        "an `out` buffer has no initial contents",
        "use `inout` if the kernel reads it or writes only part; `expect` gives the result");
  }
  if (buffer.role == Role::scratch) {
    const Tokens code = rest_as_code(cursor, "write `= 0`, or nothing");
    return Formula{"i",
                   draft.add({Fragment::Kind::fill, code, "the fill of " + quote(buffer.name)})};
  }
  const std::string place = "the INIT of " + quote(buffer.name);
  if (is_call_of(cursor, "file")) return parse_file_call(draft, cursor);
  if (is_call_of(cursor, "random") || is_normal_call(cursor))
    return parse_random(draft, cursor, place);
  const Tokens code =
      rest_as_code(cursor, "INIT is random(lo, hi), normal(mean, sd), file(\"x.npy\") or C++ in i");
  if (auto formula = built_element(draft, code, buffer, place)) return *formula;
  return Formula{"i", draft.add({Fragment::Kind::init, code, place, "i"})};
}

}  // namespace

void parse_data(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage =
      R"(write `data "web", "mesh"`, with a folder for each data set)";
  Template& kt = draft.kt;
  if (kt.data_folders.empty() && !data_files(kt).empty())
    cursor.fail("`data` comes after a line that names a file", "move it above that line");
  do {
    if (kt.data_folders.size() == limits::data_sets)
      cursor.fail(fmt::format("more data sets than the limit of {}", limits::data_sets),
                  "list fewer");
    const Position position = cursor.position();
    const auto path = std::filesystem::path(kt.path).parent_path() / parse_path(cursor, usage);
    kt.data_folders.push_back({file_name(path), position});
  } while (cursor.accept(","));
}

void parse_buffer(Draft& draft, Cursor& cursor, Role role) {
  constexpr std::string_view usage = "a buffer is TYPE NAME[LENGTH], as in `float x[n]`";
  const auto [type, name] = parse_typed_name(cursor, "[", usage);
  if (type.back().is_any({"*", "&", "__restrict__"})) {
    draft.file.fail(type.back(), "a buffer's type is that of one element, not a pointer", usage);
  }
  const bool is_scratch = role == Role::scratch;
  Buffer buffer{
      .role = role, .name = std::string(name.text), .position = draft.file.position(name)};
  buffer.type = draft.add({is_scratch ? Fragment::Kind::scratch_type : Fragment::Kind::type, type,
                           "the type of " + quote(name.text)});
  buffer.length = parse_expression(cursor, draft.vocabulary,
                                   {"the length of " + quote(name.text), is_scratch, is_scratch});
  constexpr std::string_view flat = "buffers have one dimension: write x[rows * cols]";
  cursor.expect("]", cursor.peek().is(",") ? flat : usage);
  if (cursor.peek().is("[")) cursor.expect_end(flat);
  if (cursor.accept("=")) buffer.init = parse_init(draft, cursor, buffer);
  cursor.expect_end("give each buffer a line of its own; `=` goes before its initial contents");
  draft.declare(name, Name::Kind::buffer, draft.kt.buffers.size());
  draft.kt.buffers.push_back(std::move(buffer));
}

void parse_value_line(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "write `value float alpha = 2` or `value Shape s = {n, 0.5f}`";
  const auto [type, name] = parse_typed_name(cursor, "=", usage);
  const std::string place = "value " + quote(name.text);
  draft.declare(name, Name::Kind::value, draft.kt.values.size());
  const bool is_only = is_call_of(cursor, "only");
  Tokens code = rest_as_code(cursor, usage);
  if (is_only) {
    if (code.size() == 3) draft.file.fail(code.back(), "`only` needs a value", "write only(16)");
    code = code.subspan(2, code.size() - 3);
  }
  Value value{std::string(name.text),
              draft.add({Fragment::Kind::type, type, "the type of " + place}),
              {},
              draft.file.position(name),
              is_only};
  find_parts(draft, code, value);
  const bool has_addresses = value.origin == Value::Origin::launcher;
  value.code = draft.add(
      {has_addresses ? Fragment::Kind::value_with_addresses : Fragment::Kind::value, code, place});
  draft.kt.values.push_back(std::move(value));
}

void parse_optional(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage =
      "write `optional bias`, for an `in`, `out` or `inout` buffer above";
  do {
    const Cursor start = cursor;
    Buffer& buffer = draft.kt.buffers[parse_buffer_name(draft, cursor, usage)];
    if (buffer.role != Role::in && !buffer.is_output())
      start.fail(quote(buffer.name) + " is not passed by the caller", usage);
    buffer.is_optional = true;
  } while (cursor.accept(","));
}

void parse_expect(Draft& draft, Cursor& cursor) {
  const Cursor start = cursor;
  Buffer& buffer = parse_output(draft, cursor, "`expect`");
  if (!std::holds_alternative<std::monostate>(buffer.expected)) {
    start.fail(quote(buffer.name) + " already has an `expect`", "choose between cases with ?:");
  }
  const std::string usage =
      fmt::format("write `expect {0}[i] = C++` or `expect {0} = file(\"{0}.npy\")`", buffer.name);
  std::string_view index;
  if (cursor.accept("[")) {
    const Token& token = cursor.expect_identifier("a name for the index", usage);
    draft.vocabulary.names.check_available(draft.file, token);
    index = token.text;
    cursor.expect("]", usage);
  }
  cursor.expect("=", usage);
  if (is_call_of(cursor, "file")) {
    buffer.expected = parse_file_call(draft, cursor);
    return;
  }
  if (index.empty()) start.fail("this `expect` has no index", usage);
  buffer.expected =
      Formula{std::string(index), draft.add({Fragment::Kind::expect, rest_as_code(cursor, usage),
                                             "the `expect` of " + quote(buffer.name), index})};
}

void parse_in_place(Draft& draft, Cursor& cursor) {
  constexpr std::string_view usage = "write `inplace y = x`, for an `out` y and an `in` x";
  Template& kt = draft.kt;
  const Cursor start = cursor;
  const Buffer& output = parse_output(draft, cursor, "`inplace`");
  if (output.role != Role::out) start.fail(quote(output.name) + " is not an `out` buffer", usage);
  cursor.expect("=", usage);
  const Token& token = cursor.expect_identifier("the name of an input", usage);
  const Name* input = draft.vocabulary.names.find(token.text);
  if (input == nullptr || input->kind != Name::Kind::buffer ||
      kt.buffers[input->index].role != Role::in) {
    draft.file.fail(token, quote(token.text) + " is not an `in` buffer declared above", usage);
  }
  cursor.expect_end("give each pair a line of its own");
  kt.in_place.push_back(
      {static_cast<std::size_t>(&output - kt.buffers.data()), input->index, start.position()});
}

}  // namespace tuner
