#include <algorithm>
#include <array>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

constexpr std::string_view tensor_map_usage =
    "write `tensormap m = x dims(COLS, ROWS) box(COLS, ROWS)`, then any of strides(…), "
    "swizzle(BYTES) and promotion(BYTES)";
constexpr std::string_view texture_usage =
    "write `texture t = x`, or add dims(COLS, ROWS), then any of strides(PITCH), filtered, "
    "normalized and wrap, clamp, mirror or border";

// Reads `word(EXPR, …)`, if it is next and has not been given.
bool read_clause(const Draft& draft, Cursor& cursor, std::string_view word, std::size_t most,
                 std::vector<Expression>& list) {
  if (!list.empty() || !cursor.accept(word)) return false;
  const std::string hint = quote(word) + " takes " +
                           (most == 1 ? "one EXPR" : "up to " + std::to_string(most) + " EXPRs") +
                           " in brackets";
  cursor.expect("(", hint);
  do {
    list.push_back(
        parse_expression(cursor, draft.vocabulary, {.name = quote(word), .allows_params = true}));
  } while (list.size() < most && cursor.accept(","));
  cursor.expect(")", hint);
  return true;
}

bool read_sampling(Cursor& cursor, ArrayDescriptor& texture) {
  constexpr std::array<std::string_view, 4> address_modes = {"wrap", "clamp", "mirror", "border"};
  if (const auto* mode = std::ranges::find(address_modes, cursor.peek().text);
      mode != address_modes.end()) {
    texture.address_mode = static_cast<int>(mode - address_modes.begin());
  } else if (cursor.peek().is_any({"filtered", "normalized"})) {
    (cursor.peek().is("filtered") ? texture.is_filtered : texture.is_normalized) = true;
  } else {
    return false;
  }
  cursor.next();
  return true;
}

// Empty if the clauses fit together.
std::string_view mismatch_in(const ArrayDescriptor& made) {
  const std::size_t rank = made.dims.size();
  if (!made.strides.empty() && made.strides.size() + 1 != rank)
    return "`strides` needs one EXPR for each of `dims` but the first";
  if (!made.is_texture)
    return rank == 0 || made.box.size() != rank
               ? "a tensor map needs `dims`, and a `box` with as many extents"
               : "";
  const bool is_clamped = made.address_mode == ArrayDescriptor{}.address_mode;
  if (rank != 2 && (made.is_filtered || made.is_normalized || !is_clamped))
    return "only a texture with two `dims` has a filter, an edge or normalized coordinates";
  return made.address_mode % 2 == 0 && !made.is_normalized
             ? "`wrap` and `mirror` need `normalized` coordinates"
             : "";
}

}  // namespace

void parse_descriptor(Draft& draft, Cursor& cursor, bool is_texture) {
  const std::string_view usage = is_texture ? texture_usage : tensor_map_usage;
  const Token& name = cursor.expect_identifier("a name", usage);
  cursor.expect("=", usage);
  auto source = parse_address(draft, cursor, {.name = "an address", .allows_params = true});
  if (!source) cursor.fail_expected("a buffer declared above", usage);
  ArrayDescriptor made{is_texture, std::move(*source)};
  const std::size_t most_dims = is_texture ? 2 : 5;
  while (!cursor.at_end()) {
    const bool is_read =
        read_clause(draft, cursor, "dims", most_dims, made.dims) ||
        read_clause(draft, cursor, "strides", most_dims - 1, made.strides) ||
        (is_texture ? read_sampling(cursor, made)
                    : read_clause(draft, cursor, "box", most_dims, made.box) ||
                          read_clause(draft, cursor, "swizzle", 1, made.swizzle) ||
                          read_clause(draft, cursor, "promotion", 1, made.promotion));
    if (!is_read) cursor.expect_end(usage);
  }
  if (const std::string_view fault = mismatch_in(made); !fault.empty())
    draft.file.fail(name, fault, usage);
  const Position position = draft.file.position(name);
  draft.declare(name, Name::Kind::value, draft.kt.values.size());
  draft.kt.values.push_back({.name = std::string(name.text),
                             .type = {is_texture ? "cudaTextureObject_t" : "CUtensorMap", position},
                             .code = {"{}", position},
                             .position = position,
                             .origin = Value::Origin::launcher,
                             .descriptor = std::move(made)});
}

}  // namespace tuner
