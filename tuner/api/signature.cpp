#include "tuner/api/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

bool is_passed(const Buffer& buffer) {
  return buffer.role == Buffer::Role::in || buffer.is_output();
}

std::optional<std::uint64_t> convert_scalar(std::uint64_t bits, Scalar from, Scalar to) {
  const auto bytes = encode_scalar(decode_scalar(reinterpret_cast<const char*>(&bits), from), to);
  if (!bytes) return std::nullopt;
  std::uint64_t converted = 0;
  bytes->copy(reinterpret_cast<char*>(&converted), sizeof(converted));
  return converted;
}

}  // namespace

std::optional<Scalar> scalar_of(runtime::Type type) {
  using Kind = runtime::Type::Kind;
  using enum Scalar;
  if (type.bytes > sizeof(std::uint64_t) || !std::has_single_bit(type.bytes)) return std::nullopt;
  const int width = std::countr_zero(type.bytes);
  switch (type.kind) {
    case Kind::boolean:
      return boolean;
    case Kind::signed_integer:
      return std::array{i8, i16, i32, i64}[width];
    case Kind::unsigned_integer:
      return std::array{u8, u16, u32, u64}[width];
    case Kind::floating:
      return width == 0 ? std::nullopt : std::optional(std::array{f16, f32, f64}[width - 1]);
    case Kind::bfloat:
      return bf16;
    default:
      return std::nullopt;
  }
}

runtime::Type type_of(Scalar scalar) {
  using enum runtime::Type::Kind;
  const auto bytes = static_cast<std::uint32_t>(size_of(scalar));
  for (const auto kind : {signed_integer, unsigned_integer, floating, bfloat, boolean}) {
    if (scalar_of({kind, bytes}) == scalar) return {kind, bytes};
  }
  return {structure, bytes};
}

DeclaredType::DeclaredType(const ProbedType& type)
    : name_(type.name), bytes_(type.bytes), is_enum_(type.is_enum) {
  const auto builtin = type.is_pointer() ? std::nullopt : type.builtin();
  if (builtin) lane_ = builtin->scalar;
  if (type.name.ends_with("complex<float>")) lane_ = Scalar::f32;
  if (type.name.ends_with("complex<double>")) lane_ = Scalar::f64;
  if (builtin && builtin->lanes == 1) scalar_ = builtin->scalar;
  if (scalar_ && size_of(*scalar_) == bytes_) kind_ = type_of(*scalar_).kind;
}

bool DeclaredType::is_held_by(runtime::Type given) const {
  if (given.kind == runtime::Type::Kind::unknown) return true;
  const auto scalar = scalar_of(given);
  if (!scalar) return given.bytes == bytes_ && !scalar_;
  if (is_enum_) return given.bytes == bytes_ && !is_floating(*scalar);
  if (!lane_ && bytes_ == 2 && given.bytes == 2)
    return is_floating(*scalar);                // A wrapper, such as cutlass::half_t.
  return scalar == lane_.value_or(Scalar::u8);  // Some array libraries have only bytes for structs.
}

std::string name_of(runtime::Type type) {
  if (type.kind == runtime::Type::Kind::unknown) return "void";
  if (const auto scalar = scalar_of(type)) return std::string(cpp_name(*scalar));
  return "a struct of " + count_of(type.bytes, "byte");
}

std::size_t bytes_in(const runtime::Argument& buffer) {
  std::size_t bytes = 0;
  const std::size_t element = std::max<std::size_t>(buffer.type.bytes, 1);
  return __builtin_mul_overflow(buffer.length, element, &bytes) ? SIZE_MAX : bytes;
}

std::vector<std::string> names_in_call(const Template& kt, Value::Origin last_origin) {
  std::map<int, std::string> by_line;
  for (const Buffer& buffer : kt.buffers) {
    if (is_passed(buffer)) by_line[buffer.position.line] = buffer.name;
  }
  for (const Value& value : kt.values) {
    if (value.origin <= last_origin) by_line[value.position.line] = value.name;
  }
  std::vector<std::string> names;
  names.reserve(by_line.size());
  for (const auto& [line, name] : by_line) names.push_back(name);
  return names;
}

Signature::Signature(const Template& kt, const Interface& interface, const Planner& planner,
                     std::size_t alignment)
    : template_name_(kt.name),
      alignment_(alignment),
      required_(names_in_call(kt, Value::Origin::caller).size()) {
  for (std::size_t index = 0; index < kt.buffers.size(); ++index) {
    const Buffer& buffer = kt.buffers[index];
    if (!is_passed(buffer)) continue;
    slots_.push_back({buffer.name, buffer.position, DeclaredType(interface.buffers.at(index)), true,
                      buffer.is_output(), static_cast<std::size_t>(planner.bytes_of(buffer)),
                      buffer.is_optional});
  }
  for (std::size_t index = 0; index < kt.values.size(); ++index) {
    const Value& value = kt.values[index];
    if (value.origin == Value::Origin::launcher) continue;
    slots_.push_back({.name = value.name,
                      .position = value.position,
                      .type = DeclaredType(interface.values.at(index)),
                      .is_optional = value.origin == Value::Origin::either});
  }
  const std::vector<std::string> names = names_in_call(kt);
  std::ranges::sort(slots_, {},
                    [&](const Slot& slot) { return std::ranges::find(names, slot.name); });
}

std::size_t Signature::slot_of(std::string_view name) const {
  return std::ranges::find(slots_, name, &Slot::name) - slots_.begin();
}

inline bool Signature::takes_as_is(const Slot& slot, const runtime::Argument& given) const {
  if (given.is_buffer != slot.is_buffer || !slot.type.is_exactly(given.type)) return false;
  if (!slot.is_buffer) return true;
  const auto address = reinterpret_cast<std::uint64_t>(given.address);
  return address != 0 && (address & (alignment_ - 1)) == 0 &&
         !(given.is_const && slot.is_written) &&
         (given.length == runtime::Argument::unknown_length || bytes_in(given) >= slot.bytes);
}

bool Signature::bind(runtime::List<runtime::Argument> arguments, std::uint64_t* words) const {
  if (arguments.size() != slots_.size()) return bind_in_full(arguments, words);
  const runtime::Argument* given = arguments.begin();
  std::uint64_t* word = words;
  for (const Slot& slot : slots_) {
    if (!takes_as_is(slot, *given)) return bind_in_full(arguments, words);
    *word++ = slot.is_buffer || given->type.bytes > sizeof(given->bits)
                  ? reinterpret_cast<std::uint64_t>(given->address)
                  : given->bits;
    ++given;
  }
  return false;
}

bool Signature::bind_in_full(runtime::List<runtime::Argument> arguments,
                             std::uint64_t* words) const {
  const bool is_short = arguments.size() != slots_.size();
  if (is_short && arguments.size() != required_) {
    throw InputError(fmt::format("{} takes {}, but is given {}", template_name_,
                                 count_of(std::ssize(slots_), "argument"), arguments.size()),
                     usage());
  }
  const runtime::Argument* next = arguments.begin();
  for (const Slot& slot : slots_) {
    if (slot.is_buffer) *words = bind_buffer(slot, *next++);
    if (!slot.is_buffer && !(is_short && slot.is_optional)) *words = bind_value(slot, *next++);
    ++words;
  }
  return is_short;
}

std::uint64_t Signature::bind_buffer(const Slot& slot, const runtime::Argument& given) const {
  const auto address = reinterpret_cast<std::uint64_t>(given.address);
  if (!given.is_buffer) refuse(slot, "is a buffer, but is given a value");
  if (address == 0 && slot.is_optional) return 0;
  if (!slot.type.is_held_by(given.type)) {
    refuse(slot, fmt::format("is a buffer of {}, but is given a pointer to {}", slot.type.name(),
                             name_of(given.type)));
  }
  if (slot.is_written && given.is_const) refuse(slot, "is written, but is given a const pointer");
  if (address == 0 && slot.bytes != 0) refuse(slot, "is given a null pointer");
  if ((address & (alignment_ - 1)) != 0 && slot.bytes != 0) {
    throw InputError(slot.position,
                     fmt::format("'{}' must be aligned to {} bytes, but is at {:#x}", slot.name,
                                 alignment_, address),
                     "the code may use accesses that wide; pass a copy, not a slice that starts "
                     "inside an allocation");
  }
  if (bytes_in(given) < slot.bytes) {
    refuse(slot, fmt::format("has {} at these sizes, but is given {}",
                             count_of(slot.bytes / slot.type.bytes(), "element"),
                             with_commas(bytes_in(given) / slot.type.bytes())));
  }
  return address;
}

std::uint64_t Signature::bind_value(const Slot& slot, const runtime::Argument& given) const {
  if (given.is_buffer) refuse(slot, "is a value, but is given a pointer");
  const auto from = scalar_of(given.type);
  const auto to = slot.type.scalar();
  if (given.type.bytes == slot.type.bytes() && slot.type.is_held_by(given.type))
    return given.type.bytes > sizeof(given.bits) ? reinterpret_cast<std::uint64_t>(given.address)
                                                 : given.bits;
  if (!from || !to || (is_floating(*from) && !is_floating(*to))) {
    refuse(slot,
           fmt::format("is of type {}, but is given {}", slot.type.name(), name_of(given.type)));
  }
  const auto converted = convert_scalar(given.bits, *from, *to);
  if (!converted) {
    const Number number = decode_scalar(reinterpret_cast<const char*>(&given.bits), *from);
    refuse(slot, fmt::format("is given {}, which does not fit its type, {}", to_text(number, *from),
                             slot.type.name()));
  }
  return *converted;
}

std::string Signature::usage() const {
  std::vector<std::string> parts;
  parts.reserve(slots_.size());
  for (const Slot& slot : slots_) {
    parts.push_back(fmt::format("{}{}{} {}", slot.is_buffer && !slot.is_written ? "const " : "",
                                slot.type.name(), slot.is_buffer ? "*" : "", slot.name));
  }
  return fmt::format("pass the buffers and values in the order declared: {{{}}}",
                     join(parts, ", "));
}

void Signature::refuse(const Slot& slot, std::string_view fault) const {
  throw InputError(slot.position, fmt::format("'{}' {}", slot.name, fault), usage());
}

}  // namespace tuner
