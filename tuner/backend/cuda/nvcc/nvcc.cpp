#include "tuner/backend/cuda/nvcc/nvcc.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/support/run_program.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string nvcc_version() {
  constexpr std::string_view label = "release ";
  const std::string nvcc = find_nvcc();
  const std::string banner = run_program({nvcc, "--version"}, "/").output;
  const std::size_t at = banner.find(label);
  if (at == std::string::npos) {
    throw Unavailable(fmt::format("'{} --version' does not answer as nvcc does", nvcc),
                      "name nvcc in CUDACXX");
  }
  const std::size_t start = at + label.size();
  return banner.substr(start, banner.find_first_not_of("0123456789.", start) - start);
}

}  // namespace

std::string find_nvcc() {
  constexpr std::string_view hint = "install it, or name it in CUDACXX";
  constexpr std::string_view need = "the source needs nvcc";
  if (const std::string named = environment("CUDACXX"); !named.empty()) {
    if (const auto path = find_program(named)) return *path;
    throw Unavailable(fmt::format("{}, and '{}', named in CUDACXX, was not found", need, named),
                      hint);
  }
  // The library is in lib64, lib or targets/x86_64-linux/lib.
  const std::filesystem::path folder = find_toolkit().library.parent_path();
  for (const auto& place : {folder / "../bin/nvcc", folder / "../../../bin/nvcc", {"nvcc"}}) {
    if (const auto path = find_program(place.lexically_normal().native())) return *path;
  }
  throw Unavailable(fmt::format("{}, and there is no nvcc in the toolkit or on the PATH", need),
                    hint);
}

bool has_nvcc() try {
  find_nvcc();
  return true;
} catch (const Unavailable&) {
  return false;
}

std::string gpu_compiler_version(const Template& kt) {
  if (needs_nvcc(kt)) return "nvcc " + nvcc_version();
  const auto is_thrust = [](std::string_view include) {
    return include.substr(1).starts_with("thrust/");
  };
  const bool may_need_nvcc =
      kt.code.host_code || std::ranges::any_of(kt.code.system_includes, is_thrust);
  return "NVRTC " + find_toolkit().version +
         (may_need_nvcc && has_nvcc() ? " or nvcc " + nvcc_version() : "");
}

}  // namespace tuner
