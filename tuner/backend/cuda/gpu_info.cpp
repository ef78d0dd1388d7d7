#include "tuner/backend/cuda/gpu_info.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "tuner/backend/cuda/driver.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

void require(CUresult status) {
  if (status != CUDA_SUCCESS) throw Unavailable("cannot query the GPU: " + describe(status));
}

// As NVML and nvidia-smi write a whole GPU's.
std::string uuid_of(CUdevice device) {
  CUuuid uuid{};
  require(driver().device_get_uuid(&uuid, device));
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

bool is_under_mps(CUdevice device) {
  constexpr int mps_enabled = 133;  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which older headers lack.
  int enabled = 0;
  if (driver().device_get_attribute(&enabled, static_cast<CUdevice_attribute>(mps_enabled),
                                    device) == CUDA_SUCCESS) {
    return enabled != 0;
  }
  // A driver that is too old to tell uses MPS whenever it finds the daemon here.
  const std::string chosen = environment("CUDA_MPS_PIPE_DIRECTORY");
  std::error_code ignored;
  return exists(std::filesystem::path(chosen.empty() ? "/tmp/nvidia-mps" : chosen) / "control",
                ignored);
}

std::vector<CUdevice> devices_with_own_context() {
  void* const loaded = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (loaded == nullptr) return {};
  const auto state_of = reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(
      ::dlsym(loaded, "cuDevicePrimaryCtxGetState"));
  const auto get_count =
      reinterpret_cast<decltype(&cuDeviceGetCount)>(::dlsym(loaded, "cuDeviceGetCount"));
  // NVML loads the driver without starting it. Started here, it would hold up our exit.
  int count = 0;
  if (state_of == nullptr || get_count == nullptr || get_count(&count) != CUDA_SUCCESS) return {};
  std::vector<CUdevice> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device{};
    require(driver().device_get(&device, ordinal));
    unsigned flags = 0;
    int is_active = 0;
    require(state_of(device, &flags, &is_active));
    if (is_active != 0) devices.push_back(device);
  }
  return devices;
}

}  // namespace

int gpu_count() {
  int count = 0;
  require(driver().device_get_count(&count));
  return count;
}

bool has_own_context(const std::string& uuid) try {
  return std::ranges::any_of(devices_with_own_context(),
                             [&](CUdevice device) { return uuid_of(device) == uuid; });
} catch (const Unavailable&) {
  return false;
}

void require_room_for_worker(int ordinal) {
  for (const CUdevice held : devices_with_own_context()) {
    CUdevice device{};
    if (driver().device_get(&device, ordinal) != CUDA_SUCCESS || device != held) continue;
    // Under MPS, the one context is the server's.
    if (attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) !=
            CU_COMPUTEMODE_EXCLUSIVE_PROCESS ||
        is_under_mps(device))
      return;
    throw Unavailable(
        fmt::format("GPU {} is in the compute mode EXCLUSIVE_PROCESS and this program holds it, "
                    "so tuner's worker cannot use it",
                    ordinal),
        "tune before this program first uses the GPU, or beforehand with `tuner run`; launching a "
        "tuned kernel needs no worker");
  }
}

DeviceInfo gpu_info(int ordinal) {
  if (const int count = gpu_count(); ordinal >= count) {
    throw Unavailable(
        fmt::format("there is no GPU {}: this machine shows {}", ordinal, count_of(count, "GPU")),
        "`tuner devices` lists them");
  }
  CUdevice device{};
  require(driver().device_get(&device, ordinal));
  const auto attribute = [device](CUdevice_attribute which) { return attribute_of(device, which); };
  // A GPU that shares the processor's memory does not report that memory's clock.
  const bool is_integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  std::array<char, 256> name{};
  require(driver().device_get_name(name.data(), name.size() - 1, device));
  std::size_t memory = 0;
  require(driver().device_total_mem(&memory, device));
  return {
      .name = name.data(),
      .kind = "cuda",
      .uuid = uuid_of(device),
      .driver = driver().version,
      .arch = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .memory_bytes = static_cast<std::int64_t>(memory),
      .l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      .memory_clock_khz = is_integrated ? 0 : attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
      .memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
      .shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .shared_bytes_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .reserved_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
      .registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .under_mps = is_under_mps(device),
  };
}

}  // namespace tuner
