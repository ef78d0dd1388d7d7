#include "tuner/language/directives/nvcc_flags.hpp"

#include <algorithm>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// The lists hold names without their dashes.
constexpr std::string_view flags_without_use =
    // What to make, and where to put it.
    "c compile cubin ptx fatbin dlink device-link link lib shared dw device-w o output-file odir "
    "output-directory objtemp objdir-as-tempdir keep keep-dir save-temps nodlink no-device-link "
    "M MM MD MMD MP MF MT generate-dependencies-with-compile dependency-output "
    "generate-nonsystem-dependencies-with-compile dependency-target-name "
    "generate-dependency-targets no-compress compress-mode Xfatbin fatbin-options Xarchive "
    "archive-options arbin archiver-binary Xnvlink nvlink-options "
    // There is one translation unit, which is linked only if it must be.
    "rdc relocatable-device-code dc device-c dlto dlink-time-opt lto gen-opt-lto "
    // Host code.
    "hls host-linker-script aug-hls augment-host-linker-script "
    "O O0 O1 O2 O3 optimize g debug pg profile m m64 machine cudart cudadevrt noeh no-exceptions "
    "static-global-template-stub device-entity-has-hidden-visibility use-local-env "
    "forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts "
    // What every compile here allows.
    "expt-relaxed-constexpr extended-lambda expt-extended-lambda "
    // Messages, and the speed of the build.
    "v verbose res-usage resource-usage src-in-ptx source-in-ptx time t threads jobserver "
    "split-compile-extended ftemplate-backtrace-limit Xcudafe";

constexpr std::string_view flags_for_nvcc_only =
    "Xcompiler compiler-options Xlinker linker-options ccbin compiler-bindir "
    "allow-unsupported-compiler default-stream ftemplate-depth keep-device-functions "
    "nohdinitlist no-host-device-initializer-list nohdmoveforward no-host-device-move-forward "
    "target-dir target-directory no-align-double";

std::string_view bare_name(std::string_view flag) {
  flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
  return flag.substr(0, flag.find('='));
}

bool is_listed(std::string_view flag, std::string_view list) {
  return std::ranges::count(split(list, ' '), bare_name(flag)) != 0;
}

bool is_count_of_threads(std::string_view name) {
  return name.starts_with('t') && name.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

}  // namespace

FlagUse use_of_flag(std::string_view flag) {
  const std::string_view name = bare_name(flag);
  const bool is_warning = name.starts_with('W') && !name.starts_with("Wp,");
  if (is_listed(flag, flags_without_use) || is_warning || is_count_of_threads(name))
    return FlagUse::none;
  // The host's compiler also preprocesses the device code.
  const bool forces_header = flag.find("-include") != std::string_view::npos ||
                             flag.find("-imacros") != std::string_view::npos;
  return is_listed(flag, flags_for_nvcc_only) && !forces_header ? FlagUse::nvcc_only
                                                                : FlagUse::device;
}

bool passes_flags_on(std::string_view flag) {
  const std::string_view name = bare_name(flag);
  return name.starts_with('X') || name.ends_with("-options");
}

bool names_targets(std::string_view flag) {
  return is_listed(flag, "arch gpu-architecture code gpu-code gencode generate-code");
}

bool forwards_unknown_flags(std::string_view flag) {
  return is_listed(flag, "forward-unknown-to-host-compiler forward-unknown-opts");
}

bool is_for_host_compiler(std::string_view flag) {
  const auto starts = [&](auto... beginnings) { return (flag.starts_with(beginnings) || ...); };
  return starts("-f", "-m", "-p", "-g", "-O") && use_of_flag(flag) == FlagUse::device &&
         !starts("-ftz", "-fmad", "-fdevice-", "-frandom-seed", "-maxrregcount", "-minimal",
                 "-modify-stack-limit", "-prec-", "-pch", "-Ofc");
}

}  // namespace tuner
