#include "tuner/language/arrays/given_arrays.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/arrays/npy.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

Buffer& buffer_for_array(Template& kt, const std::string& name, bool is_input) {
  std::vector<std::string> names;
  for (Buffer& buffer : kt.buffers) {
    const bool has_init = buffer.role != Buffer::Role::out && buffer.role != Buffer::Role::scratch;
    if (is_input ? !has_init : !buffer.is_output()) continue;
    if (buffer.name == name) return buffer;
    names.push_back(buffer.name);
  }
  const bool is_value = std::ranges::count(kt.values, name, &Value::name) != 0;
  throw InputError(
      fmt::format("{} has no {} buffer {}", kt.name,
                  is_input ? "`in`, `inout` or `constant`" : "`out` or `inout`", quote(name)),
      is_value        ? "it is a value, which takes one number"
      : names.empty() ? "it has none"
                      : "it has " + listing(names));
}

std::string items_of(const GivenArray& array) {
  return array.scalar ? std::string(cpp_name(*array.scalar))
                      : "structs of " + count_of(array.item_bytes, "byte");
}

// Whether its bytes can be taken as they are. Arrays of bytes stand for structs, which some
// libraries cannot express.
bool holds_elements(const GivenArray& array, std::optional<BuiltinType> type,
                    std::size_t element_bytes) {
  if (!type) return array.item_bytes == element_bytes || array.scalar == Scalar::u8;
  if (array.scalar) return array.scalar == type->scalar;
  return type->lanes > 1 && array.item_bytes == element_bytes;
}

}  // namespace

void give_arrays(Template& kt, const GivenArrays& inputs, const GivenArrays& expected) {
  if (inputs.empty() && expected.empty()) return;
  Hasher digest;
  if (kt.varies_given_inputs) digest.add("varied");
  for (const bool is_input : {true, false}) {
    for (const auto& [name, array] : is_input ? inputs : expected) {
      const auto value = std::ranges::find(kt.values, name, &Value::name);
      if (is_input && value != kt.values.end() && array.scalar &&
          array.bytes.size() == array.item_bytes) {
        value->given = array;
      } else {
        Buffer& buffer = buffer_for_array(kt, name, is_input);
        (is_input ? buffer.given_init : buffer.given_expected) = array;
      }
      digest.add(is_input ? "input" : "expected").add(name).add(items_of(array)).add(array.bytes);
    }
  }
  kt.given_digest = digest.hex();
}

std::string read_given(const Buffer& buffer, const GivenArray& array,
                       std::optional<BuiltinType> type, std::size_t element_bytes,
                       std::size_t length) {
  const bool is_input = buffer.given_init && &array == &*buffer.given_init;
  const std::string_view role = is_input ? "input" : "expected";
  const bool is_same = holds_elements(array, type, element_bytes);
  if (!is_same && (is_input || !type || !array.scalar)) {
    throw InputError(buffer.position,
                     fmt::format("'{}' is a buffer of {}, but its {} array holds {}", buffer.name,
                                 buffer.type.text, role, items_of(array)),
                     "convert the array to the buffer's type");
  }
  const std::size_t each = is_same ? element_bytes : array.item_bytes * type->lanes;
  if (array.bytes.size() % each != 0 || array.bytes.size() / each != length) {
    throw InputError(
        buffer.position,
        fmt::format("'{}' has {} at these sizes, but its {} array has {}{}", buffer.name,
                    count_of(length, "element"), role, with_commas(array.bytes.size() / each),
                    array.bytes.size() % each != 0 ? " and a part" : ""),
        "any shape will do, but the total must match: give the sizes too");
  }
  if (is_same) return std::string(array.bytes);
  return convert_numbers({fmt::format("expected[{}]", buffer.name), nullptr, buffer.position},
                         array.bytes, *array.scalar, type->scalar);
}

}  // namespace tuner
