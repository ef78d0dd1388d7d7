#include "tuner/backend/host_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tuner/backend/device_code.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/planning/host_calls.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string host_argument(const Instance& defaults, const Argument& argument, std::size_t at) {
  const auto passed_as = [&](const std::string& type) {
    return fmt::format("tuner_argument<{}>(tuner_parameters[{}])", type, at);
  };
  if (const auto* address = std::get_if<Argument::OfBuffer>(&argument.source)) {
    const Buffer& buffer = defaults.kt.buffers[address->index];
    const bool is_input = buffer.role == Buffer::Role::in || buffer.role == Buffer::Role::constant;
    return passed_as(defaults.expand(buffer.type.text) + (is_input ? " const*" : "*"));
  }
  if (const auto* value = std::get_if<Argument::OfValue>(&argument.source))
    return passed_as(defaults.expand(defaults.kt.values[value->index].type.text));
  if (std::holds_alternative<Expression>(argument.source))
    return passed_as("decltype(tuner_integer)");
  if (std::holds_alternative<Argument::Stream>(argument.source)) return "tuner_stream";
  return defaults.expand(argument.text);
}

// A parameter whose type is deduced takes nothing in braces, which is how the entry finds out.
std::string host_entry(const Instance& defaults, const Launch& line) {
  std::vector<std::string> arguments;
  std::vector<std::string> braced;
  for (const Argument& argument : line.arguments) {
    const std::string text = host_argument(defaults, argument, arguments.size());
    arguments.push_back(text);
    braced.push_back(std::holds_alternative<Expression>(argument.source) ? "{" + text + "}" : text);
  }
  const std::string function = defaults.expand(line.kernel.text);
  return fmt::format(
      "\nextern \"C\" const char* {}(void** tuner_parameters, cudaStream_t tuner_stream) {{\n"
      "const auto tuner_probe = [&](auto tuner_integer) -> decltype(void({})) {{}};\n"
      "return tuner_call<decltype(tuner_probe)>(\"{}\", [&](auto tuner_integer) {{ return {}({}); "
      "}}); }}\n",
      host_entry_name(line), braced == arguments ? "0" : function + "(" + join(braced, ", ") + ")",
      function.substr(0, function.find('<')), placed({function, line.kernel.position}),
      join(arguments, ", "));
}

}  // namespace

Program host_program(const Instance& defaults, std::string_view arch) {
  const Template& kt = defaults.kt;
  Program program = empty_program(defaults, arch);
  program.is_host_library = true;
  // Ahead of the params, which are macros and would break them.
  for (const std::string& header : kt.code.host_includes)
    program.source += "#include " + header + "\n";
  program.source += embedded_text(compile_device_code(), "host_call.cuh");
  program.source += defaults.source();
  for (const std::vector<Launch>* lines : {&kt.references, &kt.baseline}) {
    for (const Launch& line : *lines)
      program.source += line.is_host ? host_entry(defaults, line) : "";
  }
  std::erase_if(program.options, asks_for_nvcc);
  program.options.push_back(fmt::format("-D{}", host_macro));
  const std::filesystem::path home = std::filesystem::absolute(kt.path).parent_path();
  for (const std::string& flag : kt.link_options)
    program.options.push_back(flag.starts_with("-L") ? "-L" + (home / flag.substr(2)).string()
                                                     : flag);
  return program;
}

bool lacks_dependency(const Binary& failed) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"No such file or directory", "cannot find -l",
                                              "host functions need nvcc"},
      [&](std::string_view words) { return failed.log.find(words) != std::string::npos; });
}

}  // namespace tuner
