#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tuner/export/formats.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/planning/target_arch.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

void add_defines(const Macro& macro, const Literal& value, std::vector<std::string>& flags) {
  flags.push_back(fmt::format("-D{}={}", macro.name, replacement(value)));
  std::map<std::string, int> tests;
  for (const std::string& name : flag_names(macro)) tests[name] = 0;
  if (!tests.empty() || has_flags({.values = {value}})) tests[flag_name(macro, value)] = 1;
  for (const auto& [name, holds] : tests) flags.push_back(fmt::format("-D{}={}", name, holds));
}

bool needs_quotes(std::string_view flag) {
  return flag.find_first_of(" \t\n\"'\\$`<>()|&;*?[]{}#~!") != std::string_view::npos;
}

// Headers use such names for their own parameters, members and template parameters.
bool could_be_in_headers(std::string_view name) {
  return name.size() <= 2 || name.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos;
}

bool includes_library(const Template& kt) {
  return std::ranges::any_of(kt.code.system_includes, [](const std::string& include) {
    return include.find('/') != std::string::npos ||
           include.find("cooperative") != std::string::npos;
  });
}

// `position` is that of its line among Code::macros.
bool is_used_above(const Template& kt, std::size_t position, const std::string& name) {
  std::string above = join(std::span(kt.code.pieces).first(position + 1), "\n");
  std::vector<const SourceFile*> unseen;
  unseen.reserve(kt.code.headers.size());
  for (const SourceFile& header : kt.code.headers) unseen.push_back(&header);
  const auto take_in = [&](const SourceFile* header) {
    if (above.find('"' + header->name + '"') == std::string::npos) return false;
    above += "\n" + header->text;
    return true;
  };
  while (std::erase_if(unseen, take_in) != 0) continue;
  return mentions(above, name);
}

void warn_of_scope(const Template& kt, const Warn& warn) {
  for (std::size_t position = 0; position < kt.code.macros.size(); ++position) {
    const Code::MacroLine& line = kt.code.macros[position];
    const std::string& name = (line.fixed ? kt.fixed : kt.params)[line.index].name;
    if (is_used_above(kt, position, name)) {
      warn(fmt::format(
          "-D{0} cannot reproduce the tuned build: the source uses '{0}' above the line "
          "that defines it; #define it at that line instead",
          name));
    } else if (could_be_in_headers(name) || includes_library(kt)) {
      warn(fmt::format(
          "-D{0} may not reproduce the tuned build: it also defines '{0}' inside CUDA's "
          "headers, which can break them; #define it below the includes instead",
          name));
    }
  }
}

}  // namespace

std::vector<std::string> compiler_flags(const Instance& instance, const DeviceInfo& device) {
  const Template& kt = instance.kt;
  std::vector<std::string> flags;
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    add_defines(kt.fixed[at], instance.problem.fixed[at], flags);
  for (std::size_t at = 0; at < kt.params.size(); ++at)
    add_defines(kt.params[at], instance.configuration[at], flags);
  for (std::string& option : instance.options()) flags.push_back(std::move(option));
  if (!kt.archs.empty() && !device.is_cpu())
    flags.push_back("--gpu-architecture=" + arch_for(kt, device));
  return flags;
}

std::string defines_line(const Instance& instance, const DeviceInfo& device, const Warn& warn) {
  warn_of_scope(instance.kt, warn);
  std::vector<std::string> flags = compiler_flags(instance, device);
  for (std::string& flag : flags) {
    if (flag.starts_with("-D") && flag.find(',') != std::string::npos)
      warn(fmt::format("nvcc splits {} at its comma; #define it in a header instead", flag));
    if (!needs_quotes(flag)) continue;
    flag = "'" + replace_all(flag, "'", "'\\''") + "'";
    warn(fmt::format("{} is quoted for a shell, which `$(…)` does not undo; use eval or xargs",
                     flag));
  }
  return join(flags, " ") + "\n";
}

}  // namespace tuner
