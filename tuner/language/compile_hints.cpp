#include "tuner/language/compile_hints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "tuner/language/instance.hpp"
#include "tuner/language/syntax/token.hpp"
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

// The line of the error, if that is an #include below a param or a `fixed`; else 0.
int include_below_macro(const Template& kt, std::string_view error) {
  const std::optional<Position>& first = kt.code.system_include_below_macro;
  if (!first || !error.starts_with(first->file + ":")) return 0;
  int line = 0;
  std::from_chars(error.begin() + first->file.size() + 1, error.end(), line);
  const std::string text = kt.line_at({first->file, line});
  return line >= first->line && canonical(tokenize(text)).starts_with("#include") ? line : 0;
}

// Whether the compiler misses a name that the source does declare, or a library that it includes.
bool names_host_code(const Template& kt, std::string_view error) {
  const std::size_t label = error.find(": error: ");
  const std::size_t open = error.find_first_of("'\"", label);
  if (!kt.code.host_code || open == std::string_view::npos ||
      !(contains(error, "declared") || contains(error, "is undefined")))
    return false;
  const std::string name(error.substr(open + 1, error.find(error[open], open + 1) - open - 1));
  const auto declares = [&](const Code::Declaration& each) {
    return std::ranges::count(each.names, name) != 0;
  };
  const auto includes = [&](std::string_view each) {
    return each.substr(1).starts_with(name + "/");
  };
  return std::ranges::any_of(kt.code.declarations, declares) ||
         std::ranges::any_of(kt.code.system_includes, includes);
}

}  // namespace

std::string hint_for(const Template& kt, std::string_view log) {
  const std::string_view first = log.substr(0, log.find('\n'));
  if (contains(first, "; use a GPU")) return {};  // The error itself says what to do.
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
    return "a `require` line can rule this out";
  for (const char* words : {"cannot open source file", "No such file or dir", "' file not found"}) {
    if (first.find(words) != std::string_view::npos)
      return "give the header's folder with -I FOLDER, on the command line or in `options`";
    if (log.find(words) != std::string_view::npos)
      return "if the device code needs the header that nvcc lacks, give its folder with -I FOLDER";
  }
  if (const int line = include_below_macro(kt, first); line != 0) {
    return fmt::format(
        "params are macros, and break a header that uses the same name: move the #include at {}:{} "
        "above the `param` and `fixed` lines",
        kt.code.system_include_below_macro->file, line);
  }
  if (names_host_code(kt, first))
    return "host code and the host's headers are left out, so device code cannot use them";
  return {};
}

bool rules_variant_out(std::string_view log) {
  const std::string_view first = log.substr(0, log.find('\n'));
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"#error", "static assertion", "static_assert",
                                              "the compiler", "too much shared"},
      [&](std::string_view words) { return contains(first, words); });
}

}  // namespace tuner
