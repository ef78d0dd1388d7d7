#include "tuner/language/compile_hints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/instance.hpp"
#include "tuner/support/text.hpp"

namespace tuner {

namespace {

constexpr std::string_view other_target =
    "name a target that has it: `#pragma tuner arch sm_90a` for wgmma, say, or sm_100a for tcgen05";

// By words of the first error.
constexpr std::pair<std::string_view, std::string_view> remedies[] = {
    {"undefined reference to", "name its library, as in `#pragma tuner options -lcublas`"},
    {"the source has no __constant__", "if it is only an argument, declare it with `in`"},
    {"not supported on .target", other_target},
    {"requires .target", other_target},
    {"unrecognized option", "`options` takes the flags of nvcc and of NVRTC"}};

std::vector<const Code::Kernel*> declarations_of(const Template& kt, const Launch& launch) {
  std::vector<const Code::Kernel*> found;
  for (const Code::Kernel& kernel : kt.code.kernels) {
    if (kernel.name == launch.base_name()) found.push_back(&kernel);
  }
  return found;
}

}  // namespace

bool has_own_remedy(std::string_view log) { return contains(log, "; use a GPU"); }

std::string hint_for(const Template& kt, std::string_view log) {
  const std::string_view first = log.substr(0, log.find('\n'));
  if (has_own_remedy(first)) return {};
  for (const auto* launches : {&kt.launches, &kt.references}) {
    for (const Launch& launch : *launches) {
      const Position& at = launch.kernel.position;
      if (launch.is_host || !first.starts_with(fmt::format("{}:{}:", at.file, at.line))) continue;
      std::vector<const Code::Kernel*> candidates = declarations_of(kt, launch);
      if (candidates.empty()) {
        for (const Code::Kernel& kernel : kt.code.kernels) candidates.push_back(&kernel);
      }
      std::string hint = "the launch must name one __global__ function that takes these arguments";
      if (!candidates.empty()) hint += "; the candidates are:";
      for (const Code::Kernel* kernel : candidates) {
        const Snippet& declaration = kernel->declaration;
        hint += fmt::format("\n    {}:{}: {}", declaration.position.file, declaration.position.line,
                            declaration.text);
      }
      return hint;
    }
  }
  for (const auto& [words, remedy] : remedies) {
    if (first.find(words) != std::string_view::npos) return std::string(remedy);
  }
  if (first.find(" uses too much ") != std::string_view::npos && !kt.params.empty())
    return std::string(rule_it_out);
  for (const char* words : {"cannot open source file", "No such file or dir", "' file not found"}) {
    if (first.find(words) != std::string_view::npos)
      return "give the header's folder with -I FOLDER, on the command line or in `options`";
    if (log.find(words) != std::string_view::npos)
      return "if the device code needs the header that nvcc lacks, give its folder with -I FOLDER";
  }
  if (const auto& include = kt.code.system_include_below_macro;
      include && first.starts_with(fmt::format("{}:{}:", include->file, include->line))) {
    return fmt::format(
        "params are macros, and break a header that uses the same name: move the #include at {}:{} "
        "above the `param` and `fixed` lines",
        include->file, include->line);
  }
  return {};
}

}  // namespace tuner
