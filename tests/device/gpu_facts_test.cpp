// What is worked out about GPUs without needing one.

#include <doctest/doctest.h>

#include <cstdlib>

#include "tuner/backend/cuda/arch_guess.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/gpu_monitor.hpp"
#include "tuner/backend/undisturbed.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/support/shared_library.hpp"

namespace tuner {
namespace {

std::string seen_on(const std::string& uuid, const std::string& library = TUNER_MOCK_NVML) {
  GpuMonitor monitor(uuid, library);
  monitor.read_now();
  CHECK(monitor.disturbed() == (monitor.disturbances() != 0));
  return monitor.last_disturbance();
}

TEST_CASE("the monitor reads the GPU with the given UUID and no other") {
  ::setenv("MOCK_NVML_HOT_GPU", "GPU-b", 1);
  ::setenv("MOCK_NVML_BUSY_GPU", "GPU-c", 1);
  CHECK(seen_on("GPU-a").empty());
  CHECK(seen_on("GPU-b") == "the GPU was throttled (too hot)");
  CHECK(seen_on("GPU-c") == "2 other processes were using the GPU");
  CHECK(seen_on("GPU-b", "no-such-library.so").empty());
}

TEST_CASE("on a MIG slice, the monitor reads the slice's processes and the card's clocks") {
  ::setenv("MOCK_NVML_HOT_GPU", "GPU-card", 1);
  ::setenv("MOCK_NVML_BUSY_GPU", "GPU-card", 1);
  CHECK(seen_on("GPU-s") == "the GPU was throttled (too hot)");
  ::setenv("MOCK_NVML_HOT_GPU", "", 1);
  ::setenv("MOCK_NVML_BUSY_GPU", "MIG-s", 1);
  CHECK(seen_on("GPU-s") == "2 other processes were using the GPU");
}

TEST_CASE("a desktop disturbs only while it draws") {
  ::setenv("MOCK_NVML_DESKTOP_GPU", "GPU-d", 1);
  ::setenv("MOCK_NVML_DESKTOP_PERCENT", "0", 1);
  CHECK(seen_on("GPU-d").empty());
  ::setenv("MOCK_NVML_DESKTOP_PERCENT", "20", 1);
  CHECK(seen_on("GPU-d") == "a desktop or another program was drawing on the GPU");
  CHECK(seen_on("GPU-a").empty());
}

TEST_CASE("a final is repeated for what may pass, but not for a power limit that rests leave") {
  ::setenv("MOCK_NVML_CAPPED_GPU", "GPU-capped", 1);
  ::setenv("MOCK_NVML_BUSY_GPU", "GPU-busy", 1);
  std::string warning;
  const auto rests_on = [&](const std::string& uuid) {
    GpuMonitor monitor(uuid, TUNER_MOCK_NVML);
    monitor.read_now();
    std::vector<bool> tries;
    warning = time_undisturbed(monitor, [&](bool rests) { tries.push_back(rests); }, [] {});
    return tries;
  };
  CHECK(rests_on("GPU-a") == std::vector{false});
  CHECK(warning.empty());
  CHECK(rests_on("GPU-capped") == std::vector{true});
  CHECK(warning.starts_with("the GPU was throttled (at its power limit) during the final"));
  CHECK(rests_on("GPU-busy") == std::vector{false, false, false});
  CHECK(warning.starts_with("2 other processes were using the GPU during each of three tries"));
}

TEST_CASE("NVML gives a GPU's likely architecture, if both are there") {
  CHECK(ArchGuess(0, TUNER_MOCK_NVML).arch() == 86);
  CHECK_FALSE(ArchGuess(1, TUNER_MOCK_NVML).arch());
  CHECK_FALSE(ArchGuess(0, "no-such-library.so").arch());
}

TEST_CASE("looking for a context of our own does not start a driver that is only loaded") {
  std::string reason;
  const auto cuda = SharedLibrary::open(TUNER_MOCK_CUDA, reason);
  REQUIRE(cuda);
  const std::string uuid = "GPU-00000000-0000-0000-0000-000000000000";
  CHECK_FALSE(has_own_context(uuid));
  constexpr int not_initialized = 3;
  int count = 0;
  CHECK(cuda->require<int(int*)>("cuDeviceGetCount")(&count) == not_initialized);

  cuda->require<int(unsigned)>("cuInit")(0);
  CHECK_FALSE(has_own_context(uuid));
  cuda->require<void(int)>("mock_use_gpu")(0);
  CHECK(has_own_context(uuid));
}

TEST_CASE("occupancy names what limits it") {
  const DeviceInfo hopper = typical_gpu(90);
  const Occupancy by_registers = occupancy(hopper, {.registers = 64}, {.block = {256, 1, 1}});
  CHECK(by_registers.blocks_per_sm == 4);
  CHECK(by_registers.fraction == 0.5);
  CHECK(by_registers.limited_by == "registers");
  const Occupancy by_shared =
      occupancy(hopper, {.registers = 16}, {.block = {64, 1, 1}, .shared_bytes = 100'000});
  CHECK(by_shared.blocks_per_sm == 2);
  CHECK(by_shared.limited_by == "shared memory");
  CHECK(occupancy(typical_gpu(990), {.registers = 32}, {.block = {256, 1, 1}}).blocks_per_sm > 0);
}

TEST_CASE("static and dynamic shared memory count together against the limit") {
  const DeviceInfo hopper = typical_gpu(90);
  const CompiledKernel kernel{.registers = 16, .shared_bytes = 1024};
  CHECK_FALSE(block_obstacle(hopper, kernel, {.shared_bytes = 226 * 1024}));
  CHECK(block_obstacle(hopper, kernel, {.shared_bytes = 226 * 1024 + 1}));
}

TEST_CASE("the peak bandwidth follows from the memory's clock and width") {
  CHECK(*peak_gb_per_s({.memory_clock_khz = 2'619'000, .memory_bus_bits = 5120}) ==
        doctest::Approx(3352.32));
  CHECK_FALSE(peak_gb_per_s({}));
}

}  // namespace
}  // namespace tuner
