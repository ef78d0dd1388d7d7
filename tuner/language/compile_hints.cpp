#include "tuner/language/compile_hints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/instance.hpp"
#include "tuner/support/text.hpp"

namespace tuner {

namespace {

// "scale" of "ops::scale<float, 4>".
std::string_view base_name(std::string_view kernel) {
  kernel = trim(kernel.substr(0, kernel.find('<')));
  const std::size_t colon = kernel.rfind(':');
  return colon == std::string_view::npos ? kernel : trim(kernel.substr(colon + 1));
}

std::vector<const Code::Kernel*> declarations_of(const Template& kt, const Launch& launch) {
  std::vector<const Code::Kernel*> found;
  for (const Code::Kernel& kernel : kt.code.kernels) {
    if (kernel.name == base_name(launch.kernel.text)) found.push_back(&kernel);
  }
  return found;
}

}  // namespace

std::string hint_for(const Template& kt, std::string_view log) {
  const std::string_view first = log.substr(0, log.find('\n'));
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
  if (log.find("undefined reference to") != std::string_view::npos)
    return "name its library, as in `#pragma tuner options -lcublas`";
  if (!kt.code.host_code && first.find("open source file") != std::string_view::npos) {
    return "give its folder with `#pragma tuner options -I FOLDER`; if it is a header of the "
           "host's, `#pragma tuner options -x cu` has nvcc compile the file";
  }
  const bool in_own_file = std::ranges::any_of(
      kt.files, [&](const SourceFile& file) { return first.starts_with(file.name + ":"); });
  const bool has_place = first.find(": error:") != std::string_view::npos;
  if (const auto& include = kt.code.system_include_below_macro;
      include && has_place && !in_own_file && !first.starts_with(kt.path)) {
    return fmt::format(
        "params are macros, and break a header that uses the same name: move the #include at {}:{} "
        "above the `param` and `fixed` lines",
        include->file, include->line);
  }
  return {};
}

}  // namespace tuner
