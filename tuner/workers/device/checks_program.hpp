#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// The kernels of device_code/checks.cuh, in the order of Checker::Kernel; for a GPU, those of
// device_code/microbenchmarks.cuh too.
Program checks_program(std::string_view arch);
std::span<const std::string_view> check_symbols();
// The microbenchmarks that `tuner peak` runs on the cpu device, whose checks are compiled in each
// run.
Program microbenchmarks_program();
std::span<const std::string_view> microbenchmark_names();

// NVRTC takes most of a second over them, so the build compiles them for each family of GPUs. Empty
// if it could not for this one, or did so with another major version of CUDA than `nvrtc_version`.
std::optional<Binary> prebuilt_checks(std::int64_t arch, std::string_view nvrtc_version);

// What prebuild_checks.cpp generates.
struct PrebuiltImage {
  std::int64_t arch;
  std::string_view nvrtc_version;
  std::string_view image;
};
std::span<const PrebuiltImage> prebuilt_check_images();

}  // namespace tuner
