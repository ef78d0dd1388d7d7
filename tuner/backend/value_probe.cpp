#include "tuner/backend/value_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/device_code.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/limits.hpp"

namespace tuner {
namespace {

// As in device_code/value_probe.cuh.
constexpr std::int64_t plain_mark = 64;
constexpr std::int64_t other_mark = 0x1e6d5c4b3a291807;

std::string mark_for(const Instance& instance, const Value::Part& part, std::size_t index) {
  const Template& kt = instance.kt;
  const std::string is_chosen = fmt::format("tuner_chosen == {}", index + 1);
  if (const auto* buffer = std::get_if<Argument::OfBuffer>(&part.source))
    return fmt::format("tuner_bytes_mark<{}*>({})",
                       instance.expand(kt.buffers[buffer->index].type.text), is_chosen);
  if (const auto* value = std::get_if<Argument::OfValue>(&part.source))
    return fmt::format("tuner_bytes_mark<{}>({})",
                       instance.expand(kt.values[value->index].type.text), is_chosen);
  return fmt::format("{}({})", part.is_test ? "bool" : "tuner_number_mark", is_chosen);
}

struct Marks {
  Scalar scalar;
  std::string plain;
  std::string other;
};

// How the two marks of a part could look.
std::vector<Marks> candidates_for(const Value::Part& part, const Interface& interface) {
  using enum Scalar;
  if (!std::holds_alternative<Expression>(part.source)) {
    const auto* value = std::get_if<Argument::OfValue>(&part.source);
    const std::size_t bytes =
        value != nullptr ? interface.values.at(value->index).bytes : sizeof(launch::Address);
    return {{i64, std::string(bytes, '\1'), std::string(bytes, bytes == 1 ? '\0' : '\3')}};
  }
  if (part.is_test) return {{boolean, {'\0'}, {'\1'}}};
  std::vector<Marks> candidates;
  for (const Scalar scalar : {i64, i32, i16, i8, f64, f32, f16, bf16}) {
    const auto bytes_of = [&](std::int64_t mark) {
      return encode_scalar(mark, is_floating(scalar) ? scalar : i64)
          .value()
          .substr(0, size_of(scalar));
    };
    candidates.push_back({scalar, bytes_of(plain_mark), bytes_of(other_mark)});
  }
  return candidates;
}

// The one place where the images differ, and just as the marks do.
std::optional<ValueLayout::Part> locate(const Marks& marks, std::string_view plain,
                                        std::string_view other) {
  const auto first_change = [](std::string_view one, std::string_view two) -> std::size_t {
    return std::ranges::mismatch(one, two).in1 - one.begin();
  };
  const std::size_t offset = first_change(plain, other) - first_change(marks.plain, marks.other);
  const std::size_t bytes = marks.plain.size();
  if (offset >= plain.size() || plain.substr(offset, bytes) != marks.plain ||
      std::string(plain).replace(offset, bytes, marks.other) != other)
    return std::nullopt;
  return ValueLayout::Part{offset, bytes, marks.scalar};
}

ValueLayout no_layout(const Value& value, const Snippet& place, std::string_view reason) {
  if (value.origin == Value::Origin::either) return {};
  throw InputError(place.position, fmt::format("a launcher cannot build this value: {}", reason),
                   fmt::format("a value with addresses is a struct without constructors, of up to "
                               "{} bytes, whose members are given one by one",
                               limits::built_value_bytes));
}

}  // namespace

bool needs_probe(const Value& value) {
  return value.origin != Value::Origin::caller && !value.descriptor;
}

std::string value_probes(const Instance& instance) {
  std::string code;
  for (const Value& value : instance.kt.values) {
    if (!needs_probe(value)) continue;
    if (code.empty())
      code = "\n" + std::string(embedded_text(compile_device_code(), "value_probe.cuh"));
    std::string initializer;
    for (const Value::Part& part : value.parts)
      initializer +=
          part.text_before + "(" + mark_for(instance, part, &part - value.parts.data()) + ")";
    initializer += value.text_after;
    if (!value.code.text.starts_with('{')) initializer = "(" + initializer + ")";
    const std::string type = instance.expand(value.type.text);
    // A constructor could make anything of a part.
    code += fmt::format(
        "using tuner_probed_{0} ={1};\n"
        "constexpr int tuner_probe_bytes_{0} = ({2} || !__is_class(tuner_probed_{0}) || "
        "__is_empty(tuner_probed_{0}) || __is_aggregate(tuner_probed_{0})) && "
        "sizeof(tuner_probed_{0}) <= {3} ? {4} * sizeof(tuner_probed_{0}) : 0;\n"
        "__device__ inline void tuner_probe_{0}(unsigned char* tuner_out) {{\n"
        "tuner_write_images<tuner_probed_{0}, tuner_probe_bytes_{0}>(tuner_out, [](tuner_Place "
        "tuner_place, int tuner_chosen) {{\n"
        "::new (tuner_place) tuner_probed_{0}{5}; }});\n}}\n",
        value.name, placed({type, value.type.position}),
        builtin_type(type).has_value() || value.parts.empty(), limits::built_value_bytes,
        value.parts.size() + 1, placed({initializer, value.code.position}));
  }
  return code;
}

ValueLayout read_layout(const Template& kt, const Value& value, const Interface& interface,
                        std::string_view images) {
  const std::size_t bytes = interface.values.at(&value - kt.values.data()).bytes;
  if (images.size() < (value.parts.size() + 1) * bytes)
    return no_layout(value, value.code, "it has a constructor, or is too large");
  const std::string_view plain = images.substr(0, bytes);
  ValueLayout layout{{plain.begin(), plain.end()}};
  for (const Value::Part& part : value.parts) {
    images.remove_prefix(bytes);
    std::optional<ValueLayout::Part> place;
    for (const Marks& marks : candidates_for(part, interface)) {
      if (!place) place = locate(marks, plain, images.substr(0, bytes));
    }
    if (!place)
      return no_layout(value, part.code,
                       fmt::format("'{}' is not stored as it is", part.code.text));
    layout.parts.push_back(*place);
  }
  return layout;
}

}  // namespace tuner
