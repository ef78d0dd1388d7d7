#include "tuner/capture/source/members.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>

#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/capture/source/debug_info.hpp"
#include "tuner/support/text.hpp"

namespace tuner::capture {
namespace {

std::string nameable(const std::string& type) {
  return replace_all(type, "(anonymous namespace)::", "");
}

// Only the results of experiments are judged by it, and never a variant.
Scalar likely_scalar(const std::string& type, std::int64_t bytes) {
  const std::size_t open = type.find('<');
  if (const auto first = builtin_type(type.substr(open + 1, type.find_first_of(",>") - open - 1)))
    return first->scalar;
  if (bytes == 2 && lowercase(type).find("float16") != std::string::npos) return Scalar::bf16;
  if (bytes == 2 && lowercase(type).find("half") != std::string::npos) return Scalar::f16;
  return bytes % 4 == 0 ? Scalar::f32 : Scalar::u8;
}

Member address_member(const ProbedType& type) {
  const Element element = element_of(type);
  const bool is_known = type.pointee_bytes != 0 || type.element() == "void";
  return {.kind = Member::Kind::address,
          .bytes = type.bytes,
          .element = element,
          .pointee = is_known ? nameable(type.element()) : ""};
}

// Lists the members of a struct, from the debugging information of a kernel that takes one.
class Flattener {
 public:
  Flattener(std::map<std::uint64_t, DebugEntry> entries, const Variation& variation)
      : entries_(std::move(entries)), variation_(variation) {
    for (const auto& [offset, entry] : entries_) {
      if (entry.name == "tuner_holder" && !entry.children.empty())
        add(entries_.at(entry.children[0]).type, 0, "");
    }
  }

  std::vector<Member> members;
  std::vector<std::string> classes;  // Type expressions, each of which must be an aggregate.
  bool is_listable = true;

 private:
  [[nodiscard]] const DebugEntry& bare(std::uint64_t type) const {
    static const DebugEntry none;
    const auto found = entries_.find(type);
    if (found == entries_.end()) return none;
    const std::uint64_t tag = found->second.tag;
    const bool is_wrapper = tag == DebugEntry::alias || tag == DebugEntry::constant ||
                            tag == DebugEntry::volatile_type || tag == DebugEntry::restrict_type;
    return is_wrapper ? bare(found->second.type) : found->second;
  }

  [[nodiscard]] std::int64_t bytes_of(std::uint64_t type) const {
    const DebugEntry& entry = bare(type);
    if (entry.tag == DebugEntry::pointer) return sizeof(std::uint64_t);
    if (entry.tag != DebugEntry::array) return entry.bytes;
    std::int64_t bytes = bytes_of(entry.type);
    for (const std::uint64_t axis : entry.children) bytes *= entries_.at(axis).count;
    return bytes;
  }

  // The names of classes come without their namespaces, but are often template arguments too.
  [[nodiscard]] Element pointee(std::uint64_t type) const {
    std::string name = bare(type).name;
    for (const std::string& argument : variation_.template_arguments) {
      if (argument.ends_with("::" + name)) return element_of({argument, 8, bytes_of(type)});
    }
    return builtin_type(name) ? element_of({name, 8, bytes_of(type)}) : Element{};
  }

  void add_array(const DebugEntry& array, std::size_t axis, std::int64_t& offset,
                 const std::string& path) {
    if (axis == array.children.size()) {
      add(array.type, offset, path);
      offset += bytes_of(array.type);
      return;
    }
    for (std::int64_t index = 0; index < entries_.at(array.children[axis]).count; ++index)
      add_array(array, axis + 1, offset, fmt::format("{}[{}]", path, index));
  }

  void add_class(const DebugEntry& type, std::int64_t offset, const std::string& path) {
    constexpr std::string_view base_mark = "__b_";
    const std::size_t before = members.size();
    for (const std::uint64_t child : type.children) {
      const DebugEntry& field = entries_.at(child);
      if (field.tag != DebugEntry::member) continue;
      if (field.is_bit_field) {
        is_listable = false;
      } else if (field.name.starts_with(base_mark)) {
        classes.push_back(source_name(field.name.substr(base_mark.size())));
        add_class(bare(field.type), offset + field.offset, path);
      } else {
        add(field.type, offset + field.offset, path + "." + field.name);
      }
    }
    if (members.size() == before) is_listable = false;
  }

  void add(std::uint64_t type, std::int64_t offset, const std::string& path) {
    const DebugEntry& entry = bare(type);
    Member member{.path = path, .offset = offset, .bytes = bytes_of(type)};
    const auto number =
        builtin_type(entry.tag == DebugEntry::enumeration ? fmt::format("int{}_t", 8 * entry.bytes)
                                                          : entry.name);
    if (entry.tag == DebugEntry::array) return add_array(entry, 0, offset, path);
    if (entry.name.starts_with("CUtensorMap")) {
      member.kind = Member::Kind::tensor_map;
    } else if (entry.tag == DebugEntry::structure || entry.tag == DebugEntry::class_type) {
      classes.push_back(fmt::format("decltype(tuner_held(){})", path));
      return add_class(entry, offset, path);
    } else if (entry.tag == DebugEntry::pointer) {
      member.kind = Member::Kind::address;
      member.element = pointee(entry.type);
      member.element.is_address = bare(entry.type).tag == DebugEntry::pointer;
    } else if (number) {
      member.kind = Member::Kind::number;
      member.scalar = number->scalar;
      if (entry.tag == DebugEntry::enumeration)
        member.enum_type = fmt::format("decltype(tuner_held(){})", path);
    } else {
      is_listable = false;
      return;
    }
    if (member.bytes > 0 && offset % std::min<std::int64_t>(member.bytes, 8) == 0) {
      members.push_back(std::move(member));
    } else {
      is_listable = false;
    }
  }

  std::map<std::uint64_t, DebugEntry> entries_;
  const Variation& variation_;
};

void read_members(Holder& holder, KernelSource& source, const Variation& variation) {
  const std::string declaration = fmt::format(
      "using tuner_whole = {};\nstruct tuner_holder {{ tuner_whole whole; }};\n"
      "__device__ tuner_whole& tuner_held();\n"
      "template <class tuner_T> __device__ tuner_T tuner_copy(const tuner_T&);\n",
      holder.type);
  Variation debugged = variation;
  debugged.options.emplace_back("-G");
  const Binary described = source.probe(
      debugged, declaration + "__global__ void tuner_hold(tuner_holder tuner_h) {}\n", {});
  if (!described.ok) return;
  Flattener flat(read_debug_info(described.image), variation);
  const auto copied = [](const std::string& type) {
    return type.starts_with("decltype(") ? "decltype(tuner_copy" + type.substr(8) + ")" : type;
  };
  std::string code = declaration + "constexpr bool tuner_is_listable = true";
  for (const std::string& each : flat.classes)
    code += fmt::format(" && __is_aggregate({})", copied(each));
  std::vector<std::string> types = {"tuner_rank<tuner_is_listable>"};
  std::vector<Member*> asked;
  code += ";\n";
  for (Member& member : flat.members) {
    if (member.kind != Member::Kind::address && member.enum_type.empty()) continue;
    code += fmt::format("using tuner_member_{} = decltype(tuner_copy(tuner_held(){}));\n",
                        asked.size(), member.path);
    types.push_back(fmt::format("tuner_describe<tuner_member_{}>", asked.size()));
    asked.push_back(&member);
  }
  // It fails if some member is private.
  const Binary probed = source.probe(variation, code, types);
  for (std::size_t index = 0; probed.ok && index < asked.size(); ++index) {
    const ProbedType type = parse_probed_types(probed.types.at(index + 2)).at(0);
    Member& member = *asked[index];
    if (member.kind == Member::Kind::address) {
      member.element = element_of(type);
      member.pointee = address_member(type).pointee;
    } else {
      member.enum_type = nameable(type.name);
      if (type.name.find('{') != std::string::npos) flat.is_listable = false;  // It has no name.
    }
  }
  holder.members = std::move(flat.members);
  if (probed.ok && flat.is_listable && probed.types.at(1).ends_with("<1>") &&
      !holder.members.empty())
    holder.form = Holder::Form::aggregate;
}

// An address may also be kept as an integer, in a union, or in bytes that stand for a tensor map.
void add_found(Holder& holder, const Pointer& pointer) {
  const Member found{
      .kind = pointer.map.exists() ? Member::Kind::tensor_map : Member::Kind::address,
      .offset = static_cast<std::int64_t>(pointer.offset),
      .bytes = pointer.map.exists() ? std::int64_t{tensor_map_bytes} : 8};
  const auto overlaps = [&](const Member& each) {
    return each.offset < found.offset + found.bytes && found.offset < each.offset + each.bytes;
  };
  const auto first = std::ranges::find_if(holder.members, overlaps);
  const bool has_one = first != holder.members.end();
  if (has_one && first->offset == found.offset && first->kind == found.kind) return;
  // Small numbers side by side may look like an address.
  if (has_one && !pointer.map.exists() &&
      (first->bytes == 4 || first->bytes == 2 || is_floating(first->scalar)))
    return;
  const std::string path = has_one ? first->path : fmt::format(".at{}", found.offset);
  std::erase_if(holder.members, overlaps);
  holder.members.push_back(found);
  holder.members.back().path = path;
  std::ranges::sort(holder.members, {}, &Member::offset);
  holder.form = Holder::Form::opaque;
}

}  // namespace

Element element_of(const ProbedType& type) {
  const std::string name = nameable(type.element());
  if (name.ends_with('*')) return {.is_address = true};
  if (const auto builtin = builtin_type(name))
    return {name, static_cast<std::int64_t>(builtin->size()), builtin->scalar};
  if (type.pointee_bytes == 0) return {};
  return {name, type.pointee_bytes, likely_scalar(name, type.pointee_bytes), false,
          name.starts_with("CUtensorMap")};
}

Element element_of(const TensorMap& map) {
  using enum Scalar;
  static const std::map<int, Scalar> scalars = {
      {CU_TENSOR_MAP_DATA_TYPE_UINT8, u8},    {CU_TENSOR_MAP_DATA_TYPE_UINT16, u16},
      {CU_TENSOR_MAP_DATA_TYPE_UINT32, u32},  {CU_TENSOR_MAP_DATA_TYPE_INT32, i32},
      {CU_TENSOR_MAP_DATA_TYPE_UINT64, u64},  {CU_TENSOR_MAP_DATA_TYPE_INT64, i64},
      {CU_TENSOR_MAP_DATA_TYPE_FLOAT16, f16}, {CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, bf16},
      {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, f32}, {CU_TENSOR_MAP_DATA_TYPE_FLOAT64, f64}};
  if (!scalars.contains(map.data_type) || !map.is_plain) {
    throw InputError(
        "the kernel takes a tensor map that a template cannot describe",
        "a `tensormap` has no interleave, element strides, fill of NaN, or tf32 or packed type");
  }
  const Scalar scalar = scalars.at(map.data_type);
  return {std::string(cpp_name(scalar)), static_cast<std::int64_t>(size_of(scalar)), scalar};
}

Element checkable(const Element& element, KernelSource& source, const Variation& variation) {
  const Binary probed = source.probe(variation, "using tuner_item = " + element.type + R"(;
      template <class tuner_T> __device__ auto tuner_is_number(const tuner_T* tuner_p, int)
          -> decltype(tuner_T(1.5f), float(*tuner_p), tuner_rank<1>{});
      template <class tuner_T> __device__ auto tuner_is_number(const tuner_T* tuner_p, long)
          -> decltype(tuner_p->imag(), tuner_rank<1>{});
      __device__ tuner_rank<__is_aggregate(tuner_item)> tuner_is_number(const void*, ...);
      using tuner_answer = decltype(tuner_is_number(static_cast<tuner_item*>(nullptr), 0));
      )",
                                     {"tuner_answer"});
  if (!probed.ok || probed.types.at(1).ends_with("<1>")) return element;
  Holder holder{.type = element.type};
  read_members(holder, source, variation);
  const Scalar scalar = holder.members.empty() ? Scalar::u8 : holder.members[0].scalar;
  const auto bytes = static_cast<std::int64_t>(size_of(scalar));
  const auto is_alike = [&](const Member& each) {
    return each.kind == Member::Kind::number && each.scalar == scalar;
  };
  if (std::ranges::count_if(holder.members, is_alike) * bytes != element.bytes) return {};
  return {std::string(cpp_name(scalar)), bytes, scalar};
}

void take_apart(Holder& holder, const ProbedType& type, const std::vector<Pointer>& pointers,
                KernelSource& source, const Variation& variation) {
  holder.type = nameable(holder.variable.empty() ? type.name : type.element());
  const auto builtin = type.builtin();
  const bool is_argument = holder.variable.empty();
  holder.form = Holder::Form::itself;
  if (is_argument && type.is_pointer()) {
    holder.members = {address_member(type)};
  } else if (is_argument && builtin && builtin->lanes == 1) {
    holder.members = {{.kind = Member::Kind::number,
                       .bytes = type.bytes,
                       .scalar = builtin->scalar,
                       .enum_type = type.is_enum ? holder.type : ""}};
  } else if (is_argument && holder.type.starts_with("CUtensorMap")) {
    holder.members = {{.kind = Member::Kind::tensor_map, .bytes = type.bytes}};
  } else {
    holder.form = Holder::Form::opaque;
    if (!type.is_pointer()) read_members(holder, source, variation);
  }
  for (const Pointer& pointer : pointers) {
    if (pointer.variable == holder.variable && pointer.argument == holder.argument)
      add_found(holder, pointer);
  }
}

}  // namespace tuner::capture
