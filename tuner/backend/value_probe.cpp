#include "tuner/backend/value_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/device_code.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/token.hpp"

namespace tuner {
namespace {

// A part has its plain mark, then a high one and a low one. So a member that is widened, clamped or
// computed from it shows.
constexpr std::size_t marks_per_part = 3;
constexpr std::array<std::int64_t, marks_per_part> number_marks = {64, 0x1e6d5c4b3a291807,
                                                                   -0x1e6d5c4b3a291807};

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
  const std::string which =
      fmt::format("tuner_mark_of({}, tuner_image)", &part - value.parts.data());
  if (const auto* buffer = std::get_if<Argument::OfBuffer>(&part.source))
    return fmt::format("tuner_bytes_mark<{}*>({}, 0)",
                       instance.expand(kt.buffers[buffer->index].type.text), which);
  if (const auto* other = std::get_if<Argument::OfValue>(&part.source))
    return fmt::format("tuner_bytes_mark<{}>({}, 0xc3)",
                       instance.expand(kt.values[other->index].type.text), which);
  if (part.is_test) return which + " != 0";
  return fmt::format(
      "static_cast<{0}>({1} == 0 ? {2}LL : {1} == 1 ? {3}LL : {4}LL)",
      part.cast ? std::string(cpp_name(*part.cast)) : "tuner_parts::" + type_name(value, part),
      which, number_marks[0], number_marks[1], number_marks[2]);
}

// How a part's marks look in a member of one type.
struct Marks {
  Scalar scalar;
  std::array<std::string, marks_per_part> bytes;
};

// As tuner_bytes_mark() makes them.
Marks byte_marks(const Value::Part& part, const Interface& interface) {
  const auto* value = std::get_if<Argument::OfValue>(&part.source);
  const std::size_t bytes =
      value != nullptr ? interface.values.at(value->index).bytes : sizeof(launch::Address);
  if (value != nullptr && interface.values.at(value->index).name == "bool")
    return {Scalar::boolean, {{{'\1'}, {'\0'}, {'\0'}}}};
  return {Scalar::i64,
          {std::string(bytes, '\1'), std::string(bytes, '\3'),
           std::string(bytes, value != nullptr ? '\xc3' : '\0')}};
}

std::vector<Marks> real_marks(Scalar type) {
  std::vector<Marks> candidates;
  for (const Scalar scalar : {Scalar::f16, Scalar::bf16, Scalar::f32, Scalar::f64}) {
    std::ranges::transform(
        number_marks, candidates.emplace_back(Marks{scalar}).bytes.begin(), [&](std::int64_t mark) {
          const Number typed = decode_scalar(encode_scalar(mark, type)->data(), type);
          return encode_scalar(typed, scalar).value();
        });
  }
  return candidates;
}

std::vector<Marks> candidates_for(const Value::Part& part, const Interface& interface) {
  using enum Scalar;
  if (const auto* formula = std::get_if<RealFormula>(&part.source))
    return real_marks(formula->type);
  if (!std::holds_alternative<Expression>(part.source)) return {byte_marks(part, interface)};
  if (part.is_test) return {{boolean, {{{'\0'}, {'\1'}, {'\1'}}}}};
  std::vector<Marks> candidates;
  // The narrowest first, since zeros after an unsigned number may be another member's.
  for (const Scalar scalar : {i8, i16, i32, i64, f16, bf16, f32, f64}) {
    Marks& marks = candidates.emplace_back(Marks{scalar});
    std::ranges::transform(number_marks, marks.bytes.begin(), [&](const std::int64_t& mark) {
      const Number number =
          decode_scalar(reinterpret_cast<const char*>(&mark), part.cast.value_or(i64));
      if (is_floating(scalar)) return encode_scalar(number, scalar).value();
      const std::uint64_t bits =
          std::visit([](auto each) { return launch::bits_of(each); }, number);
      return std::string(reinterpret_cast<const char*>(&bits), size_of(scalar));
    });
  }
  return candidates;
}

// The one place where the part's two images differ from the plain one, and just as the marks do.
std::optional<ValueLayout::Part> locate(const Marks& marks, std::string_view plain,
                                        std::string_view images) {
  const auto first_change = [](std::string_view one, std::string_view two) -> std::size_t {
    return std::ranges::mismatch(one, two).in1 - one.begin();
  };
  const std::size_t offset =
      first_change(plain, images) - first_change(marks.bytes[0], marks.bytes[1]);
  const std::size_t bytes = marks.bytes[0].size();
  if (offset >= plain.size() || plain.substr(offset, bytes) != marks.bytes[0]) return std::nullopt;
  const auto marked = [&](std::size_t which) {
    return std::string(plain).replace(offset, bytes, marks.bytes[which]);
  };
  if (!images.starts_with(marked(1) + marked(2))) return std::nullopt;
  return ValueLayout::Part{offset, bytes, marks.scalar};
}

ValueLayout no_layout(const Value& value, const Snippet& place, std::string_view reason) {
  if (value.origin == Value::Origin::either) return {};
  throw InputError(place.position, fmt::format("a launcher cannot build this value: {}", reason),
                   fmt::format("a value with addresses is a struct without constructors, of up to "
                               "{} bytes, whose members have the types of what they are given, and "
                               "are not computed from each other",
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
    const std::string alias = "tuner_probed_" + value.name;
    const std::string built = alias + placed({initializer, value.code.position});
    // A constructor could do anything with a mark, which must not fail a value that callers can
    // pass.
    std::string is_plain = fmt::format("!__is_class({0}) || __is_aggregate({0})", alias);
    if (value.origin == Value::Origin::either)
      is_plain = fmt::format("({}) && noexcept({})", is_plain, built);
    if (const auto builtin = builtin_type(type); builtin && builtin->lanes > 1) is_plain = "true";
    code += fmt::format(
        "using {1} ={2};\n"
        "constexpr int tuner_probe_bytes_{0} = ({3}) && sizeof({1}) <= {4} ? {5} * sizeof({1}) : "
        "0;\n"
        "__device__ inline void tuner_probe_{0}(unsigned char* tuner_out) {{\n"
        "tuner_write_images<{1}, tuner_probe_bytes_{0}>(tuner_out, [](tuner_Place tuner_place, int "
        "tuner_image) {{\n"
        "::new (tuner_place) {6}; }});\n}}\n",
        value.name, alias, placed({type, value.type.position}),
        value.parts.empty() ? "true" : is_plain, limits::built_value_bytes,
        (2 * value.parts.size()) + 1, built);
  }
  return code;
}

ValueLayout read_layout(const Template& kt, const Value& value, const Interface& interface,
                        std::string_view images) {
  const std::size_t bytes = interface.values.at(&value - kt.values.data()).bytes;
  if (images.size() < ((2 * value.parts.size()) + 1) * bytes)
    return no_layout(value, value.code, "it has a constructor, or is too large");
  const std::string_view plain = images.substr(0, bytes);
  images.remove_prefix(bytes);
  ValueLayout layout{{plain.begin(), plain.end()}};
  for (const Value::Part& part : value.parts) {
    std::optional<ValueLayout::Part> place;
    for (const Marks& marks : candidates_for(part, interface)) {
      if (!place) place = locate(marks, plain, images);
    }
    if (!place)
      return no_layout(value, part.code,
                       fmt::format("'{}' is not stored as it is", part.code.text));
    layout.parts.push_back(*place);
    images.remove_prefix(2 * bytes);
  }
  return layout;
}

}  // namespace tuner
