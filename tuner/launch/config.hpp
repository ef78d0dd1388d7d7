#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "tuner/launch/table.hpp"

namespace tuner::launch {

struct Dim3 {
  unsigned x, y, z;

  constexpr Dim3(const Extent& extent)
      : x(static_cast<unsigned>(extent[0])),
        y(static_cast<unsigned>(extent[1])),
        z(static_cast<unsigned>(extent[2])) {}

  // To CUDA's dim3, or anything like it.
  template <class Other, class = decltype(Other{0U, 0U, 0U}.z),
            class = std::enable_if_t<!std::is_aggregate_v<Other>>>
  constexpr operator Other() const {
    return Other{x, y, z};
  }
};

// How many blocks of a kernel a tuned device holds at once.
struct Residency {
  std::int64_t sm_count;
  std::int64_t most_threads;
  std::array<std::int64_t, 32> blocks_by_warps;   // In one SM, from 1 warp on.
  std::array<std::int64_t, 32> shared_by_blocks;  // The most dynamic bytes, from 1 block on.

  [[nodiscard]] constexpr std::int64_t blocks(const Geometry& geometry) const {
    const std::int64_t threads = threads_in(geometry.block);
    if (threads > most_threads) return 0;
    auto count =
        static_cast<std::size_t>(blocks_by_warps[static_cast<std::size_t>(threads - 1) / 32]);
    while (count > 0 && geometry.shared_bytes > shared_by_blocks[count - 1]) --count;
    return static_cast<std::int64_t>(count) * sm_count;
  }
};

template <class Shape>
struct ConfigRow {
  ConstantRow row;
  Span<Residency>
      residencies;  // For each step. With none, only a block that any GPU takes will do.

  constexpr bool applies(const Sizes<Shape>& sizes, FixedPlan<Shape>& plan) const {
    const auto count_blocks = [this](std::size_t line, const Geometry& geometry) -> std::int64_t {
      if (residencies.size() == 0) return geometry.shared_bytes <= 48 * 1024;
      return residencies[line].blocks(geometry);
    };
    return !plan_row(row, sizes, DeviceFacts{}, count_blocks, plan);
  }

  // These two give zeros where the row does not apply.
  [[nodiscard]] constexpr std::size_t bytes(const Sizes<Shape>& sizes, std::size_t buffer) const {
    FixedPlan<Shape> plan{};
    return applies(sizes, plan) ? static_cast<std::size_t>(plan.bytes[buffer]) : 0;
  }

  [[nodiscard]] constexpr Launch launch_of(const Sizes<Shape>& sizes, std::size_t line) const {
    if (FixedPlan<Shape> plan{}; applies(sizes, plan)) {
      for (const Launch& launch : plan.launches) {
        if (launch.line == line) return launch;
      }
    }
    return {line, {{0, 0, 0}, {0, 0, 0}}, 0};
  }
};

// Where one device's rows are among the configs. Those for untuned devices come last, with no key.
struct DeviceRows {
  std::string_view name;
  std::string_view key;
  std::size_t first;
  std::size_t verdicts;
  std::size_t count;
};

template <class Shape, class Config, class Devices>
constexpr const Config* find_config(const Config* configs, const Devices& devices,
                                    std::string_view name, const Sizes<Shape>& sizes) {
  for (const DeviceRows& device : devices) {
    if (!device.key.empty() && name != device.name && name != device.key) continue;
    const Config* rows = configs + device.first;
    const std::size_t found = choose(
        device.verdicts, device.count, sizes,
        [&](std::size_t at) -> const ConstantRow& { return rows[at].candidate.row; },
        [&](std::size_t at) {
          FixedPlan<Shape> plan{};
          return rows[at].candidate.applies(sizes, plan);
        });
    return found == device.count ? nullptr : rows + found;
  }
  return nullptr;
}

}  // namespace tuner::launch
