#include "tuner/planning/device_limits.hpp"

#include <cuda_occupancy.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

constexpr std::int64_t warp_size = 32;
constexpr std::int64_t static_shared_limit = 48 * 1024;

std::int64_t volume(const Extent& extent) { return extent[0] * extent[1] * extent[2]; }

cudaOccDeviceProp occupancy_properties(const DeviceInfo& device) {
  cudaOccDeviceProp properties;
  properties.computeMajor = device.arch / 10;
  properties.computeMinor = device.arch % 10;
  properties.maxThreadsPerBlock = device.threads_per_block;
  properties.maxThreadsPerMultiprocessor = device.threads_per_sm;
  properties.regsPerBlock = device.registers_per_block;
  properties.regsPerMultiprocessor = device.registers_per_sm;
  properties.warpSize = warp_size;
  properties.sharedMemPerBlock = static_shared_limit;
  properties.sharedMemPerMultiprocessor = device.shared_bytes_per_sm;
  properties.numSms = device.sm_count;
  properties.sharedMemPerBlockOptin = device.shared_bytes_per_block;
  properties.reservedSharedMemPerBlock = device.reserved_shared_bytes;
  return properties;
}

cudaOccResult calculate(const DeviceInfo& device, const CompiledKernel& kernel,
                        const Geometry& geometry) {
  cudaOccDeviceProp properties = occupancy_properties(device);
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = device.threads_per_block;
  attributes.numRegs = kernel.registers;
  attributes.sharedSizeBytes = kernel.shared_bytes;
  attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  attributes.maxDynamicSharedSizeBytes = geometry.shared_bytes;
  attributes.numBlockBarriers = kernel.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const auto attempt = [&] {
    return cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state,
                                                   volume(geometry.block), geometry.shared_bytes);
  };
  if (attempt() != CUDA_OCC_SUCCESS) {
    // A GPU newer than the headers. These rules, with the fewest blocks per SM, are the safest.
    properties.computeMajor = 8;
    properties.computeMinor = 7;
    properties.sharedMemPerMultiprocessor = std::min(device.shared_bytes_per_sm, 164L * 1024);
    attempt();
    result.activeBlocksPerMultiprocessor = std::max(result.activeBlocksPerMultiprocessor, 1);
  }
  return result;
}

std::optional<std::string> extent_obstacle(std::string_view what, const Extent& extent,
                                           const Extent& limit) {
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    if (extent[axis] < 1 || extent[axis] > limit[axis]) {
      return fmt::format("the {}'s {} is {}, but must be from 1 to {}", what, "xyz"[axis],
                         with_commas(extent[axis]), with_commas(limit[axis]));
    }
  }
  return std::nullopt;
}

}  // namespace

Occupancy occupancy(const DeviceInfo& device, const CompiledKernel& kernel,
                    const Geometry& geometry) {
  if (device.is_cpu()) return {1, 1, "cores"};
  const cudaOccResult result = calculate(device, kernel, geometry);
  const std::int64_t blocks = result.activeBlocksPerMultiprocessor;
  const std::int64_t warps = (volume(geometry.block) + warp_size - 1) / warp_size;
  const auto limits = [&](unsigned factor) { return (result.limitingFactors & factor) != 0; };
  // The other factors are named as if there were no barriers.
  const int without_barriers = std::min({result.blockLimitWarps, result.blockLimitRegs,
                                         result.blockLimitSharedMem, result.blockLimitBlocks});
  return {blocks, static_cast<double>(blocks * warps * warp_size) / device.threads_per_sm,
          blocks < without_barriers         ? "barriers"
          : limits(OCC_LIMIT_WARPS)         ? "threads"
          : limits(OCC_LIMIT_REGISTERS)     ? "registers"
          : limits(OCC_LIMIT_SHARED_MEMORY) ? "shared memory"
                                            : "blocks"};
}

std::optional<std::string> block_obstacle(const DeviceInfo& device, const CompiledKernel& kernel,
                                          const Geometry& geometry) {
  if (auto obstacle = extent_obstacle("block", geometry.block, device.max_block)) return obstacle;
  const std::int64_t threads = volume(geometry.block);
  if (threads > device.threads_per_block) {
    return fmt::format("the block has {} threads, but the device allows {}", with_commas(threads),
                       with_commas(device.threads_per_block));
  }
  if (kernel.max_threads != 0 && threads > kernel.max_threads) {
    return fmt::format("the block has {} threads, but the kernel's __launch_bounds__ allow {}",
                       with_commas(threads), with_commas(kernel.max_threads));
  }
  if (geometry.shared_bytes < 0 ||
      geometry.shared_bytes > device.shared_bytes_per_block - kernel.shared_bytes) {
    return fmt::format(
        "the block asks for {} bytes of dynamic and {} of static shared memory, but the device "
        "allows {} in all",
        with_commas(geometry.shared_bytes), with_commas(kernel.shared_bytes),
        with_commas(device.shared_bytes_per_block));
  }
  if (occupancy(device, kernel, geometry).blocks_per_sm == 0) {
    return fmt::format("too many registers: {} threads use {} each, but a block may have {}",
                       with_commas(threads), kernel.registers,
                       with_commas(device.registers_per_block));
  }
  return std::nullopt;
}

std::optional<std::string> grid_obstacle(const DeviceInfo& device, const CompiledKernel& kernel,
                                         const Geometry& geometry) {
  if (auto obstacle = extent_obstacle("grid", geometry.grid, device.max_grid)) return obstacle;
  if (!geometry.cooperative || device.is_cpu()) return std::nullopt;
  const std::int64_t resident = occupancy(device, kernel, geometry).blocks_per_sm * device.sm_count;
  if (volume(geometry.grid) <= resident) return std::nullopt;
  return fmt::format("the cooperative grid has {} blocks, but the device holds {} at once",
                     with_commas(volume(geometry.grid)), with_commas(resident));
}

std::optional<double> peak_gb_per_s(const DeviceInfo& device) {
  if (device.memory_clock_khz == 0 || device.memory_bus_bits == 0) return std::nullopt;
  constexpr double transfers_per_clock = 2;
  return transfers_per_clock * device.memory_clock_khz * device.memory_bus_bits / 8 / 1e6;
}

DeviceInfo typical_gpu(std::int64_t arch) {
  struct Limits {
    std::int64_t first_arch;
    std::int64_t threads_per_sm;
    std::int64_t shared_kib_per_sm;
  };
  constexpr std::array<Limits, 9> table = {{{0, 2048, 96},
                                            {75, 1024, 64},
                                            {80, 2048, 164},
                                            {86, 1536, 100},
                                            {87, 1536, 164},
                                            {88, 1536, 100},
                                            {90, 2048, 228},
                                            {110, 1536, 228},
                                            {120, 1536, 100}}};
  const Limits& limits = *(std::ranges::upper_bound(table, arch, {}, &Limits::first_arch) - 1);
  DeviceInfo device{.name = fmt::format("sm_{}", arch), .kind = "cuda", .arch = arch};
  device.sm_count = 128;
  device.l2_bytes = 48 << 20;
  device.threads_per_sm = limits.threads_per_sm;
  device.shared_bytes_per_sm = limits.shared_kib_per_sm * 1024;
  device.reserved_shared_bytes = arch >= 80 ? 1024 : 0;
  device.shared_bytes_per_block = device.shared_bytes_per_sm - device.reserved_shared_bytes;
  return device;
}

}  // namespace tuner
