#include "tuner/backend/cpu/compile/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "tuner/backend/cpu/compile/diagnostics.hpp"
#include "tuner/backend/cpu/compile/stand_ins.hpp"
#include "tuner/language/directives/nvcc_flags.hpp"
#include "tuner/language/directives/options.hpp"
#include "tuner/planning/target_arch.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cpu {
namespace {

// NVRTC's options that change nothing on a CPU, without their dashes.
constexpr std::string_view ignored_switches =
    "G device-debug lineinfo generate-line-info dw device-w ewp "
    "extensible-whole-program extra-device-vectorization dlto dlink-time-opt gen-opt-lto optix-ir "
    "restrict default-device device-as-default-execution-space device-int128 device-float128 "
    "relocatable-ptx minimal no-cache w disable-warnings err-no display-error-number no-err-no "
    "no-display-error-number no-source-include pch Wreorder Wno-deprecated-gpu-targets";
constexpr std::string_view ignored_settings =
    "arch maxrregcount Xptxas ptxas-options dopt "
    "Ofc Ofast-compile ftz prec-sqrt modify-stack-limit jtd jump-table-density split-compile "
    "diag-error diag-suppress diag-warn brief-diag brief-diagnostics opt-info optimization-info "
    "builtin-move-forward builtin-initializer-list Werror warning-as-error frandom-seed "
    "device-stack-protector time fdevice-time-trace pch-dir pch-verbose pch-messages";

constexpr std::string_view common_flags =
    // A GPU's semantics: bytes alias, integers wrap and loops may be endless.
    "-O2 -w -Wno-narrowing -fno-strict-aliasing -fwrapv -fno-finite-loops "
    "-fno-delete-null-pointer-checks -fno-math-errno -fno-exceptions -fno-rtti "
    "-fno-threadsafe-statics "
    // Faults: a misaligned access calls the emulation, and no frame can jump a stack's guard.
    "-fsanitize=alignment -fno-sanitize-recover=alignment -fstack-clash-protection "
    // A section for each symbol lets the object file tell what each kernel uses.
    "-fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -pipe "
    // What distributions turn on by default costs time and serves nothing here.
    "-fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE -fno-asynchronous-unwind-tables "
    // Macros that would take the user's code into branches that a GPU's compile leaves out.
    "-Ulinux -Uunix -U__OPTIMIZE__ -U__PIC__ -U__pic__ -U__MMX__ -U__SSE__ -U__SSE2__ -U__SSE3__ "
    "-U__SSSE3__ -U__SSE4_1__ -U__SSE4_2__ -U__AVX__ -U__FMA__ -U__POPCNT__ -U__ARM_NEON "
    "-fdiagnostics-color=never";
constexpr std::string_view gcc_flags =
    "-fwhole-program -fno-gnu-unique -fno-extern-tls-init -fno-aggressive-loop-optimizations "
    "-fno-section-anchors -fno-ipa-icf-variables -ftrack-macro-expansion=0 -fmax-errors=10 "
    "-fno-diagnostics-show-caret -fno-diagnostics-show-option -fdiagnostics-column-unit=byte";
constexpr std::string_view clang_flags =
    "-Wno-register -fno-strict-return -ferror-limit=10 -fno-caret-diagnostics "
    "-fno-diagnostics-fixit-info -fno-diagnostics-show-option -fno-crash-diagnostics";

bool is_among(std::string_view name, std::string_view list) {
  return std::ranges::count(split(list, ' '), name) > 0;
}

struct Option {
  std::string_view name;  // Without dashes.
  std::optional<std::string_view> value;
};

Option parse_option(std::string_view text) {
  if (!text.starts_with('-')) return {};
  if (text.size() > 2 && contains("DUI", text.substr(1, 1))) {
    return {text.substr(1, 1), trim(text.substr(text[2] == '=' ? 3 : 2))};
  }
  text.remove_prefix(text.starts_with("--") ? 2 : 1);
  const std::size_t end = text.find_first_of("= ");
  if (end == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, end), trim(text.substr(end + 1))};
}

class Translation {
 public:
  // False if there is no such switch.
  bool take_switch(std::string_view name) {
    if (is_among(name, "G device-debug")) result_.directives += "#define __CUDACC_DEBUG__ 1\n";
    if (!is_among(name, "use_fast_math use-fast-math")) return is_among(name, ignored_switches);
    fast_math_ = true;
    return true;
  }

  // False if there is no such setting, or no such value for it.
  bool take_setting(std::string_view name, std::string_view value) {
    if (value.empty()) return false;
    if (name == "std") return take_standard(value);
    if (name == "gpu-architecture") return take_architecture(value);
    if (name == "fmad") return take_boolean(fused_, value);
    if (name == "prec-div") return take_boolean(precise_division_, value);
    if (is_among(name, "D define-macro")) {
      result_.directives += directive_for_flag(fmt::format("-D{}", value));
    } else if (is_among(name, "U undefine-macro")) {
      result_.directives += directive_for_flag(fmt::format("-U{}", value));
    } else if (is_among(name, "include pre-include")) {
      result_.directives += fmt::format("#include \"{}\"\n", value);
    } else if (is_among(name, "I include-path")) {
      add_include_path(value);
    } else {
      return is_among(name, ignored_settings);
    }
    return true;
  }

  HostOptions finish(bool for_clang) && {
    for (const auto list : {common_flags, for_clang ? clang_flags : gcc_flags}) {
      for (const std::string_view flag : split(list, ' ')) result_.flags.emplace_back(flag);
    }
    result_.flags.push_back(fmt::format("-std={}", standard_));
    result_.flags.emplace_back(fused_.value_or(true) ? "-ffp-contract=fast" : "-ffp-contract=off");
    // Unlike the host's -ffast-math, NVRTC's neither reorders sums nor rules out NaN.
    if (!precise_division_.value_or(!fast_math_)) result_.flags.emplace_back("-freciprocal-math");
#if defined(__x86_64__)
    if (__builtin_cpu_supports("fma")) result_.flags.emplace_back("-mfma");
    // Otherwise g++ calls __tls_get_addr() for each thread, which costs more than a small kernel.
    if (!for_clang) result_.flags.emplace_back("-mtls-dialect=gnu2");
#endif
    return std::move(result_);
  }

 private:
  static bool take_boolean(std::optional<bool>& setting, std::string_view value) {
    setting = value == "true";
    return is_among(value, "true false");
  }

  bool take_architecture(std::string_view value) {
    const int number = number_of_arch(value);
    result_.directives += fmt::format("#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {}0\n", number);
    if (value.ends_with('a')) {
      result_.directives += fmt::format(
          "#define __CUDA_ARCH_FEAT_SM{0}_ALL 1\n#define __CUDA_ARCH_SPECIFIC__ {0}0\n", number);
    }
    if (value.ends_with('a') || value.ends_with('f'))
      result_.directives += fmt::format("#define __CUDA_ARCH_FAMILY_SPECIFIC__ {}0\n", number);
    return number > 0;
  }

  // The emulation needs C++17, which also serves code written for the older standards.
  bool take_standard(std::string_view value) {
    standard_ = value == "c++20" ? "c++20" : "c++17";
    return is_among(value, "c++03 c++11 c++14 c++17 c++20");
  }

  // The toolkit's own headers would only bury the error that says what cannot run.
  void add_include_path(const std::filesystem::path& folder) {
    std::error_code error;
    if (exists(folder / "cuda_runtime.h", error) || exists(folder / "cuda/std", error)) return;
    result_.flags.push_back("-I" + absolute(folder, error).string());
  }

  HostOptions result_{.flags = {fmt::format("-I{}", include_folder)}};
  std::string_view standard_ = "c++17";
  bool fast_math_ = false;
  std::optional<bool> fused_;
  std::optional<bool> precise_division_;
};

}  // namespace

HostOptions translate_options(const std::vector<std::string>& options, bool for_clang) {
  Translation translation;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& text = options[i];
    if (use_of_flag(text) == FlagUse::nvcc_only) continue;
    auto [name, value] = parse_option(trim(text));
    if (!value && translation.take_switch(name)) continue;
    if (!value && i + 1 < options.size()) value = options[++i];
    if (!translation.take_setting(name, value.value_or(""))) {
      throw CompileFailure(fmt::format("error: unrecognized option or value: '{}'\n", text));
    }
  }
  return std::move(translation).finish(for_clang);
}

}  // namespace tuner::cpu
