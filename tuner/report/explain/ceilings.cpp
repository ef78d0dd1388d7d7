#include "tuner/report/explain/ceilings.hpp"

#include <algorithm>
#include <array>

#include "tuner/results/records.hpp"

namespace tuner {

std::string_view name_of(Precision precision) {
  constexpr std::array names = {"fp16", "fp32", "fp64", "tf32", "tensor_fp16", "bf16", "fp8"};
  return names.at(static_cast<std::size_t>(precision));
}

std::optional<double> peak_gflop_per_s(const DeviceInfo& device, Precision precision,
                                       std::optional<double> measured) {
  struct Rates {
    std::int64_t arch;
    std::array<int, 7> per_clock;  // Multiply-adds of each SM, by Precision; 0 if not known.
  };
  // The driver has no attribute for these. Those of tensor cores are dense, and of the fastest
  // model.
  static constexpr std::array<Rates, 11> table = {{{70, {128, 64, 32, 0, 512, 0, 0}},
                                                   {75, {128, 64, 2, 0, 512, 0, 0}},
                                                   {80, {256, 64, 32, 512, 1024, 1024, 0}},
                                                   {86, {128, 128, 2, 256, 512, 512, 0}},
                                                   {87, {256, 128, 0}},
                                                   {89, {128, 128, 2, 256, 512, 512, 1024}},
                                                   {90, {256, 128, 64, 1024, 2048, 2048, 4096}},
                                                   {100, {0, 128, 64, 2048, 4096, 4096, 8192}},
                                                   {103, {0, 128, 0}},
                                                   {120, {128, 128, 2, 256, 512, 512, 1024}},
                                                   {121, {0, 128, 0}}}};
  const auto* rates = std::ranges::find(table, device.arch, &Rates::arch);
  if (rates == table.end()) return std::nullopt;
  const double peak = 2.0 * rates->per_clock.at(static_cast<std::size_t>(precision)) *
                      device.sm_count * device.clock_khz / 1e6;
  // A plain kernel comes near the rate of these units on any card that has them all, however hot.
  if (measured && !is_of_tensor_cores(precision) && *measured < peak / 4) return std::nullopt;
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

}  // namespace tuner
