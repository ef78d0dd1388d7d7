#include "tuner/workers/device/checks_program.hpp"

#include <fmt/core.h>

#include <array>

#include "tuner/workers/device/device_code.hpp"

namespace tuner {

std::span<const std::string_view> check_symbols() {
  static constexpr std::array<std::string_view, 10> symbols = {
      "tuner_compare", "tuner_poison",   "tuner_find_poison", "tuner_check_guard",
      "tuner_sample",  "tuner_random",   "tuner_nudge",       "tuner_widen_spread",
      "tuner_digest",  "tuner_sort_pass"};
  return symbols;
}

std::span<const std::string_view> microbenchmark_names() {
  static constexpr std::array<std::string_view, 7> names = {
      "tuner_stream_16x1", "tuner_stream_16x2", "tuner_stream_16x4", "tuner_reread",
      "tuner_empty",       "tuner_fp32",        "tuner_fp64"};
  return names;
}

Program microbenchmarks_program() {
  Program program{.source = "#define TUNER_WITHOUT_FP16\n", .needs_no_runtime_api = true};
  program.source += embedded_text(measure_device_code(), "microbenchmarks.cuh");
  for (const std::string_view name : microbenchmark_names())
    program.kernels.push_back(fmt::format("&tuner::microbenchmarks::{}", name));
  return program;
}

Program checks_program(std::string_view arch) {
  const auto file = [](std::string_view name) {
    return std::string(embedded_text(measure_device_code(), name));
  };
  Program program{.source = file("checks.cuh"),
                  .headers = {{"check_types.cuh", file("check_types.cuh")}},
                  .needs_no_runtime_api = true};
  for (const std::string_view symbol : check_symbols()) {
    program.kernels.push_back(fmt::format("&tuner::checks::{}", symbol));
  }
  if (arch.empty()) return program;
  program.source += file("microbenchmarks.cuh");
  program.options.push_back(fmt::format("--gpu-architecture={}", arch));
  return program;
}

}  // namespace tuner
