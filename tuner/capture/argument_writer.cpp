#include "tuner/capture/argument_writer.hpp"

#include <fmt/core.h>

#include <cmath>

namespace tuner::capture {
namespace {

std::string literal(const Holder& holder, const Member& member) {
  const Number number =
      decode_scalar(reinterpret_cast<const char*>(&holder.bytes[member.offset]), member.scalar);
  const double real = as_double(number);
  if (member.scalar == Scalar::boolean) return real != 0 ? "true" : "false";
  if (!is_floating(member.scalar)) {
    if (real == -0x1p63 && member.bytes == 8)
      return fmt::format("{} - 1", std::get<std::int64_t>(number) + 1);
    return to_text(number, member.scalar) +
           (real >= 0x1p63 && member.scalar == Scalar::u64 ? "u" : "");
  }
  if (!std::isfinite(real)) return std::isnan(real) ? "NAN" : real < 0 ? "-INFINITY" : "INFINITY";
  const bool is_double = member.scalar == Scalar::f64;
  const std::string digits =
      is_double ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") +
         (is_double ? "" : "f");
}

bool is_zero(const Holder& holder, std::int64_t offset, std::int64_t bytes) {
  return std::count(holder.bytes.begin() + offset, holder.bytes.begin() + offset + bytes, 0) ==
         bytes;
}

}  // namespace

std::optional<std::size_t> ArgumentWriter::pointer_at(const Holder& holder,
                                                      const Member& member) const {
  const std::vector<Pointer>& pointers = replica_.snapshot.launch.pointers;
  for (std::size_t index = 0; index < pointers.size(); ++index) {
    if (holder.holds(pointers[index], member)) return index;
  }
  return std::nullopt;
}

std::string ArgumentWriter::address(std::size_t pointer) const {
  const std::string& offset = formulas_.offsets[pointer];
  return buffer_names_[replica_.layout.targets[pointer]] + (offset == "0" ? "" : " + " + offset);
}

bool ArgumentWriter::takes_buffers(const Holder& holder) const {
  return std::ranges::all_of(holder.members, [&](const Member& member) {
    const auto pointer = pointer_at(holder, member);
    return !pointer || member.kind != Member::Kind::address || member.pointee == "void" ||
           member.pointee ==
               replica_.layout.buffers[replica_.layout.targets[*pointer]].element.type;
  });
}

std::string ArgumentWriter::remark_on(const Holder& holder) const {
  std::vector<std::string> remarks;
  for (const Member& member : holder.members) {
    const std::string name = holder.name + member.path;
    if (member.kind == Member::Kind::address && !pointer_at(holder, member) &&
        !is_zero(holder, member.offset, member.bytes))
      remarks.push_back(name + " is null here, since the program's led to no device memory");
    if (member.kind != Member::Kind::number || formulas_.integers.contains(&member) ||
        !holder.variable.empty())
      continue;
    const auto differs = [&](const SeenLaunch& each) {
      const auto own = holder.bytes.begin() + member.offset;
      return !std::equal(own, own + member.bytes,
                         each.launch.arguments[holder.argument].begin() + member.offset);
    };
    if (std::ranges::any_of(launches_, differs))
      remarks.push_back(name + " was different in other launches");
  }
  return join(remarks, "; ");
}

std::string ArgumentWriter::tensor_map(std::size_t pointer) {
  const TensorMap& map = replica_.snapshot.launch.pointers[pointer].map;
  const Formulas::Map& texts = formulas_.maps.at(pointer);
  const std::string name = names_.take(buffer_names_[replica_.layout.targets[pointer]] + "_map");
  std::string text =
      fmt::format("tensormap {} = {} dims({})", name, address(pointer), join(texts.dims, ", "));
  if (!texts.strides.empty()) text += fmt::format(" strides({})", join(texts.strides, ", "));
  text += fmt::format(" box({})", join(texts.box, ", "));
  if (map.swizzle != 0) text += fmt::format(" swizzle({})", 16 << map.swizzle);
  lines.push_back(
      {text + fmt::format(" promotion({})", map.promotion == 0 ? 0 : 32 << map.promotion)});
  return name;
}

std::string ArgumentWriter::member_text(const Holder& holder, const Member& member,
                                        bool is_own_type) {
  const auto pointer = pointer_at(holder, member);
  if (member.kind == Member::Kind::address) return pointer ? address(*pointer) : "nullptr";
  if (member.kind == Member::Kind::tensor_map) return pointer ? tensor_map(*pointer) : "{}";
  if (const auto integer = formulas_.integers.find(&member); integer != formulas_.integers.end()) {
    if (holder.form == Holder::Form::itself) return integer->second;
    return member.scalar == Scalar::i32
               ? fmt::format("int({})", integer->second)
               : fmt::format("static_cast<{}>({})", cpp_name(member.scalar), integer->second);
  }
  const bool needs_cast =
      is_own_type && !member.enum_type.empty() && holder.form != Holder::Form::itself;
  return needs_cast ? fmt::format("static_cast<{}>({})", member.enum_type, literal(holder, member))
                    : literal(holder, member);
}

std::string ArgumentWriter::braces(const Holder& holder) {
  std::vector<std::string> parts;
  parts.reserve(holder.members.size());
  for (const Member& member : holder.members) parts.push_back(member_text(holder, member, true));
  return "{" + join(parts, ", ") + "}";
}

// A plain struct with the same bytes, for a type that a launcher could not build.
std::string ArgumentWriter::mirror(const Holder& holder) {
  std::string fields;
  std::vector<std::string> parts;
  std::int64_t end = 0;
  const auto add_bytes_up_to = [&](std::int64_t offset) {
    if (offset == end) return;
    fields += fmt::format("  unsigned char at{}[{}];\n", end, offset - end);
    std::vector<std::string> bytes;
    for (std::int64_t at = end; at < offset && !is_zero(holder, at, offset - at); ++at)
      bytes.push_back(std::to_string(holder.bytes[at]));
    parts.push_back("{" + join(bytes, ", ") + "}");
  };
  for (const Member& member : holder.members) {
    add_bytes_up_to(member.offset);
    const std::string type = member.kind == Member::Kind::number
                                 ? std::string(cpp_name(member.scalar))
                             : member.kind == Member::Kind::tensor_map ? "CUtensorMap"
                                                                       : "const void*";
    fields += fmt::format("  {} at{};  // {}{}\n", type, member.offset, holder.name, member.path);
    parts.push_back(member_text(holder, member, false));
    end = member.offset + member.bytes;
  }
  add_bytes_up_to(std::ssize(holder.bytes));
  const std::string type = names_.take(holder.name + "_layout");
  const std::string name = names_.take(holder.name + "_bytes");
  structs += fmt::format("struct {} {{\n{}}};\n", type, fields);
  lines.push_back(
      {fmt::format("value {} {} = {{{}}}", type, name, join(parts, ", ")), remark_on(holder)});
  return fmt::format("as_bytes({})", name);
}

std::string ArgumentWriter::argument(const Holder& holder) {
  if (holder.form == Holder::Form::opaque || !takes_buffers(holder)) return mirror(holder);
  const Member& first = holder.members.front();
  const bool is_itself = holder.form == Holder::Form::itself;
  if (is_itself && (first.kind != Member::Kind::number || !first.enum_type.empty() ||
                    formulas_.integers.contains(&first)))
    return member_text(holder, first, true);
  const std::string code = is_itself ? literal(holder, first) : braces(holder);
  const std::string name =
      names_.take(names_.has(holder.name) ? holder.name + "_arg" : holder.name);
  const bool is_short = holder.type.find_first_of("<[(") == std::string::npos;
  const std::string type = is_short ? holder.type : names_.take(holder.name + "_type");
  if (!is_short) structs += fmt::format("using {} = {};\n", type, holder.type);
  lines.push_back({fmt::format("value {} {} = {}", type, name, code), remark_on(holder)});
  return name;
}

}  // namespace tuner::capture
