#include "tuner/export/launcher_interface.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/export/header_frame.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Role = Buffer::Role;

// How a host program names a type of the template.
struct HostType {
  enum class Kind { arithmetic, cuda_struct, own };

  Kind kind;
  std::string name;
};

HostType host_type(const ProbedType& type) {
  if (type.is_pointer()) return {HostType::Kind::arithmetic, "const void*"};
  const auto builtin = builtin_type(type.name);
  if (!builtin) return {HostType::Kind::own, ""};
  const std::string name = type.name.substr(type.name.rfind(':') + 1);
  if (builtin->scalar == Scalar::f16 || builtin->scalar == Scalar::bf16) {
    return {HostType::Kind::cuda_struct,
            fmt::format("{}{}", cpp_name(builtin->scalar), builtin->lanes == 2 ? "2" : "")};
  }
  if (name.ends_with("_t")) return {HostType::Kind::arithmetic, "std::" + name};
  const bool is_vector = name.find_first_of("1234") != std::string::npos;
  return {is_vector ? HostType::Kind::cuda_struct : HostType::Kind::arithmetic, name};
}

struct Parameter {
  std::string declaration;
  std::string address;
};

Parameter pointer_parameter(const ProbedType& element, bool is_const, const std::string& name) {
  const auto [kind, type] = host_type(element);
  if (kind == HostType::Kind::own) {
    return {fmt::format("rt::StructPointer<{}, {}void> {}", element.bytes, is_const ? "const " : "",
                        name),
            name + ".address"};
  }
  return {fmt::format("{}{}{}* {}", kind == HostType::Kind::cuda_struct ? "::" : "", type,
                      is_const ? " const" : "", name),
          name};
}

Parameter value_parameter(const ProbedType& value, const std::string& name) {
  const auto [kind, type] = host_type(value);
  if (kind == HostType::Kind::own)
    return {fmt::format("rt::StructValue<{}> {}", value.bytes, name), name + ".address"};
  // A reference needs no definition of the struct.
  if (kind == HostType::Kind::cuda_struct)
    return {fmt::format("const ::{}& {}", type, name), "std::addressof(" + name + ")"};
  return {type + " " + name, "&" + name};
}

bool has_scratch(const Template& kt) {
  return std::ranges::count(kt.buffers, Role::scratch, &Buffer::role) != 0;
}

// It takes the values whose origin is `last_origin` or before it.
std::string launch_function(const Template& kt, const Interface& interface,
                            Value::Origin last_origin) {
  Identifiers names({"workspace", "workspace_bytes", "stream"});
  auto [declarations, sizes] = size_parameters(kt, names);
  std::map<int, std::string> by_line;
  std::vector<std::string> buffers(kt.buffers.size(), "nullptr");
  for (std::size_t at = 0; at < kt.buffers.size(); ++at) {
    const Buffer& buffer = kt.buffers[at];
    if (buffer.role == Role::scratch || buffer.role == Role::constant) continue;
    const Parameter parameter = pointer_parameter(interface.buffers.at(at), buffer.role == Role::in,
                                                  names.add(buffer.name));
    by_line[buffer.position.line] = parameter.declaration;
    buffers[at] = parameter.address;
  }
  std::vector<std::string> values;
  for (const Value& value : kt.values) {
    if (value.origin > last_origin) {
      values.emplace_back("nullptr");
      continue;
    }
    const Parameter parameter =
        value_parameter(interface.values.at(values.size()), names.add(value.name));
    by_line[value.position.line] = parameter.declaration;
    values.push_back(parameter.address);
  }
  for (const auto& [line, declaration] : by_line) declarations.push_back(declaration);
  if (has_scratch(kt)) declarations.emplace_back("void* workspace, std::size_t workspace_bytes");
  declarations.emplace_back("rt::Stream stream = nullptr");
  return fmt::format(
      "// Queues one run on `stream`, a cudaStream_t or a CUstream.\n"
      "inline rt::Result launch({}) {{\n"
      "  return launcher_detail::Launcher::launch({{{}, {}, {}, {}, stream.handle}});\n}}\n",
      join(declarations, ", "), sizes, braced(buffers), braced(values),
      has_scratch(kt) ? "workspace, workspace_bytes" : "nullptr, 0");
}

std::string workspace_function(const Template& kt) {
  Identifiers names;
  const auto [declarations, sizes] = size_parameters(kt, names);
  return fmt::format(
      "// The device memory that launch() needs on the current device, aligned to 256 bytes.\n"
      "inline std::size_t workspace_bytes({}) {{\n"
      "  return launcher_detail::Launcher::workspace_bytes({});\n}}\n\n",
      join(declarations, ", "), sizes);
}

std::string setter(const std::string& name, std::size_t buffer, const ProbedType& element) {
  const Parameter data = pointer_parameter(element, true, "data");
  return fmt::format(
      "// Copies `count` elements from host or device memory, for the current device.\n"
      "inline rt::Result {}({}, std::size_t count, rt::Stream stream = nullptr) {{\n"
      "  return launcher_detail::Launcher::set_constant({}, {}, count, {}, stream.handle);\n}}\n\n",
      name, data.declaration, buffer, data.address, element.bytes);
}

}  // namespace

std::string launcher_functions(const Template& kt, const Interface& interface, bool builds_values) {
  std::string text =
      "// Loads the code for the current device, as the first call of any other function would.\n"
      "inline rt::Result prepare() { return launcher_detail::Launcher::prepare(); }\n\n";
  if (has_scratch(kt)) text += workspace_function(kt);
  Identifiers names;
  for (std::size_t at = 0; at < kt.buffers.size(); ++at) {
    if (kt.buffers[at].role != Role::constant || kt.buffers[at].built_from) continue;
    text += setter(names.add("set_" + kt.buffers[at].name), at, interface.buffers.at(at));
  }
  if (builds_values && std::ranges::count(kt.values, Value::Origin::either, &Value::origin) != 0)
    text += launch_function(kt, interface, Value::Origin::caller) + "\n";
  return text + launch_function(kt, interface, Value::Origin::either);
}

std::set<std::string> cuda_declarations(const Interface& interface) {
  std::set<std::string> declarations;
  for (const auto* types : {&interface.buffers, &interface.values}) {
    for (const ProbedType& type : *types) {
      if (const auto [kind, name] = host_type(type); kind == HostType::Kind::cuda_struct)
        declarations.insert(fmt::format("struct {};\n", name));
    }
  }
  return declarations;
}

}  // namespace tuner
