// It is compiled with the thread sanitizer's hooks, through which driver.cpp sees each access.

#include <dlfcn.h>
#include <vector_types.h>

#include <utility>

#include "tests/capture/mock/mock.hpp"

// NOLINTBEGIN: CUDA's names, and CUDA's style.
static uint3 threadIdx, blockIdx, blockDim, gridDim;
#undef __global__
#undef __device__
#undef __constant__
#define __global__ [[gnu::noinline]]
#define __device__
#define __constant__
#include "tests/capture/mock/kernels.cu"
// NOLINTEND

namespace mock {
namespace {

uint3 place_in(const uint3& extents, unsigned rank) {
  return {rank % extents.x, rank / extents.x % extents.y, rank / extents.x / extents.y};
}

template <auto Function, class... Parameters>
std::pair<std::string, Kernel> entry_for(void (*function)(Parameters...)) {
  Dl_info own{};
  ::dladdr(reinterpret_cast<void*>(function), &own);
  const auto run = [](const CUlaunchConfig& config, void** parameters) {
    gridDim = {config.gridDimX, config.gridDimY, config.gridDimZ};
    blockDim = {config.blockDimX, config.blockDimY, config.blockDimZ};
    for (unsigned block = 0; block < gridDim.x * gridDim.y * gridDim.z; ++block) {
      for (unsigned thread = 0; thread < blockDim.x * blockDim.y * blockDim.z; ++thread) {
        blockIdx = place_in(gridDim, block);
        threadIdx = place_in(blockDim, thread);
        [&]<std::size_t... At>(std::index_sequence<At...>) {
          Function(*static_cast<Parameters*>(parameters[At])...);
        }(std::index_sequence_for<Parameters...>());
      }
    }
  };
  return {own.dli_sname, {{sizeof(Parameters)...}, run}};
}

template <auto... Functions>
std::map<std::string, Kernel> table_of() {
  return {entry_for<Functions>(Functions)...};
}

}  // namespace

const std::map<std::string, Kernel>& kernels() {
  // Its symbols are still in use as the process exits.
  static const auto& table =
      *new auto(table_of<saxpy, ops::transpose<float, 1, 4>, ops::transpose<float, 2, 4>,
                         ops::transpose<float, 2, 2>, ops::transpose<int, 2, 4>, filter, difference,
                         smooth, gather_rows, keep_last, follow, only_reads, interior, pair_up,
                         scale_range, static_cast<void (*)(double*, int)>(negate)>());
  return table;
}

const std::map<std::string, std::pair<void*, std::size_t>>& variables() {
  static const std::map<std::string, std::pair<void*, std::size_t>> table = {
      {"taps", {&taps, sizeof(taps)}}, {"last_value", {&last_value, sizeof(last_value)}}};
  return table;
}

}  // namespace mock
