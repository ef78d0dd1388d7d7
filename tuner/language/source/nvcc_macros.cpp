#include "tuner/language/source/nvcc_macros.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tuner/language/source/sources.hpp"

namespace tuner {
namespace {

// Their values where the compiler has none of its own.
const std::map<std::string_view, int>& nvcc_macro_values() {
  static const std::map<std::string_view, int> values = {{"__NVCC__", 1},
                                                         {"__CUDACC_RELAXED_CONSTEXPR__", 1},
                                                         {"__CUDACC_EXTENDED_LAMBDA__", 1},
                                                         {NvccMacros::of_rdc, 1},
                                                         {"__GNUC__", 12},
                                                         {"__GNUG__", 12},
                                                         {"__linux__", 1},
                                                         {"__linux", 1},
                                                         {"__unix__", 1},
#if defined(__x86_64__)
                                                         {"__x86_64__", 1},
                                                         {"__x86_64", 1},
                                                         {"__amd64__", 1},
#elif defined(__aarch64__)
                                                         {"__aarch64__", 1},
#endif
                                                         {"_LP64", 1},
                                                         {"__CHAR_BIT__", 8},
                                                         {"__SIZEOF_POINTER__", 8},
                                                         {"__SIZEOF_INT128__", 16},
                                                         {"__BYTE_ORDER__", 1234},
                                                         {"__ORDER_LITTLE_ENDIAN__", 1234},
                                                         {"__ORDER_BIG_ENDIAN__", 4321}};
  return values;
}

// NVRTC defines these even where they are 0, and nvcc never does.
constexpr std::string_view only_of_nvrtc[] = {"__USE_FAST_MATH__", "__CUDA_FTZ", "__CUDA_PREC_DIV",
                                              "__CUDA_PREC_SQRT"};

}  // namespace

NvccMacros::NvccMacros(const Sources& sources) {
  std::set<std::string_view> left_alone;
  if (!sources.options.has_rdc) left_alone.insert(of_rdc);
  for (const Snippet& flag : sources.options.flags) {
    const std::string_view text = flag.text;
    if (text.starts_with("-D") || text.starts_with("-U"))
      left_alone.insert(text.substr(2, text.find('=') - 2));
  }
  for (const SourceLine& line : sources.lines) {
    if (line.keyword.empty() || line.is_tuner()) continue;
    if (line.keyword == "define" || line.keyword == "undef")
      left_alone.insert(token_at(line.operands, 0).text);
    for (const Token& token : line.operands) {
      // Such code tells the compilers apart on purpose.
      if (token.is("__CUDACC_RTC__")) {
        renamed_.clear();
        return;
      }
      const auto known = nvcc_macro_values().find(token.text);
      if (known != nvcc_macro_values().end()) renamed_.insert(known->first);
      const auto* hidden = std::ranges::find(only_of_nvrtc, token.text);
      if (hidden != std::end(only_of_nvrtc)) renamed_.insert(*hidden);
    }
  }
  std::erase_if(renamed_, [&](std::string_view name) { return left_alone.contains(name); });
}

std::string NvccMacros::new_name(std::string_view name) const {
  return renamed_.contains(name) ? fmt::format("TUNER{}", name) : "";
}

std::string NvccMacros::definitions() const {
  std::string lines;
  for (const std::string_view name : renamed_) {
    if (!nvcc_macro_values().contains(name)) continue;
    lines += fmt::format("#ifdef {0}\n#define {1} {0}\n#else\n#define {1} {2}\n#endif\n", name,
                         new_name(name), nvcc_macro_values().at(name));
  }
  return lines;
}

}  // namespace tuner
