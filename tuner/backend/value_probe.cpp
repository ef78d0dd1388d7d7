#include "tuner/backend/value_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/device_code.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/token.hpp"

namespace tuner {
namespace {

constexpr std::int64_t plain_mark = 64;

// A negative one shows how wide a member is, even through a cast. But a constructor may assert that
// it is positive, and a value that callers can pass must never fail for that.
std::int64_t other_mark(const Value& value, const Value::Part& part) {
  constexpr std::int64_t digits = 0x1e6d5c4b3a291807;
  const std::int64_t mark = value.origin == Value::Origin::launcher ? -digits : digits;
  if (!part.cast || size_of(*part.cast) == sizeof(mark)) return mark;
  return std::get<std::int64_t>(decode_scalar(reinterpret_cast<const char*>(&mark), *part.cast));
}

std::string type_name(const Value& value, const Value::Part& part) {
  return fmt::format("tuner_{}_{}", value.name, &part - value.parts.data());
}

// A mark has the C++ type of its EXPR, or braces could refuse to narrow it.
std::string part_types(const Template& kt, const Value& value) {
  const auto is_number = [&](const Token& token) {
    return std::ranges::count(kt.sizes, token.text) != 0 ||
           std::ranges::count(kt.lets, token.text, &Let::name) != 0;
  };
  std::string code = "namespace tuner_parts {\n";
  for (const Value::Part& part : value.parts) {
    if (!std::holds_alternative<Expression>(part.source)) continue;
    code += fmt::format("using {} = decltype(+(", type_name(value, part));
    for (const Token& token : tokenize(part.code.text)) {
      const bool is_function = token.is_any({"min", "max", "ceil_div", "round_up"});
      code += is_number(token) ? " tuner_size()"
              : is_function    ? " tuner_sum"
                               : " " + std::string(token.text);
    }
    code += "));\n";
  }
  return code + "}\n";
}

std::string mark_for(const Instance& instance, const Value& value, const Value::Part& part) {
  const Template& kt = instance.kt;
  const std::string is_chosen = fmt::format("tuner_chosen == {}", &part - value.parts.data() + 1);
  if (const auto* buffer = std::get_if<Argument::OfBuffer>(&part.source))
    return fmt::format("tuner_bytes_mark<{}*>({})",
                       instance.expand(kt.buffers[buffer->index].type.text), is_chosen);
  if (const auto* other = std::get_if<Argument::OfValue>(&part.source))
    return fmt::format("tuner_bytes_mark<{}>({})",
                       instance.expand(kt.values[other->index].type.text), is_chosen);
  if (part.is_test) return "bool(" + is_chosen + ")";
  const std::string number =
      fmt::format("{} ? {}LL : {}LL", is_chosen, other_mark(value, part), plain_mark);
  return fmt::format(
      "static_cast<{}>({})",
      part.cast ? std::string(cpp_name(*part.cast)) : "tuner_parts::" + type_name(value, part),
      number);
}

struct Marks {
  Scalar scalar;
  std::string plain;
  std::string other;
};

// How the two marks of a part could look.
std::vector<Marks> candidates_for(const Value& owner, const Value::Part& part,
                                  const Interface& interface) {
  using enum Scalar;
  if (!std::holds_alternative<Expression>(part.source)) {
    const auto* value = std::get_if<Argument::OfValue>(&part.source);
    const std::size_t bytes =
        value != nullptr ? interface.values.at(value->index).bytes : sizeof(launch::Address);
    return {{i64, std::string(bytes, '\1'), std::string(bytes, bytes == 1 ? '\0' : '\3')}};
  }
  if (part.is_test) return {{boolean, {'\0'}, {'\1'}}};
  const std::int64_t other = other_mark(owner, part);
  std::vector<Marks> candidates;
  for (const Scalar scalar : {i64, i32, i16, i8, f64, f32, f16, bf16}) {
    // Zeros beyond the width of a cast may be anything.
    if (!is_floating(scalar) && part.cast && size_of(scalar) > size_of(*part.cast) && other > 0)
      continue;
    const auto bytes_of = [&](std::int64_t mark) {
      return encode_scalar(mark, is_floating(scalar) ? scalar : i64)
          .value()
          .substr(0, size_of(scalar));
    };
    candidates.push_back({scalar, bytes_of(plain_mark), bytes_of(other)});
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
    code += part_types(instance.kt, value);
    std::string initializer;
    for (const Value::Part& part : value.parts)
      initializer += part.text_before + "(" + mark_for(instance, value, part) + ")";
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
    for (const Marks& marks : candidates_for(value, part, interface)) {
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
