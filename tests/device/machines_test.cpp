// What takes a program of the user's own, or a look inside, on the mock driver.

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "tuner/backend/cuda/absent_gpu.hpp"
#include "tuner/backend/cuda/driver.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/report/explain/ceilings.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/shared_library.hpp"
#include "tuner/tune/peak.hpp"
#include "tuner/workers/device/checks_program.hpp"
#include "tuner/workers/device/device_client.hpp"

namespace tuner {
namespace {

namespace fs = std::filesystem;

// The driver of this process and of its workers.
struct MockMachine {
  MockMachine() {
    set("LD_LIBRARY_PATH", fs::path(TUNER_MOCK_CUDA).parent_path());
    set("MOCK_CUDA_UUID", "1");
  }
  ~MockMachine() {
    for (const std::string& name : names) ::unsetenv(name.c_str());
  }
  MockMachine(const MockMachine&) = delete;
  MockMachine& operator=(const MockMachine&) = delete;

  void set(const std::string& name, const std::string& value) {
    ::setenv(names.emplace_back(name).c_str(), value.c_str(), 1);
  }
  void set(CUdevice_attribute which, int value) {
    set(fmt::format("MOCK_CUDA_ATTRIBUTE_{}", static_cast<int>(which)), std::to_string(value));
  }

  std::string reason;
  SharedLibrary cuda = SharedLibrary::open(TUNER_MOCK_CUDA, reason).value();
  std::vector<std::string> names;
};

TEST_CASE_FIXTURE(MockMachine, "a display's watchdog gives a timeout that is remembered") {
  set("MOCK_CUDA_LOAD", std::to_string(CUDA_ERROR_LAUNCH_TIMEOUT));
  EventLoop loop;
  DeviceClient client(local_host(TUNER_PROGRAM), "0", loop);
  const Reply reply = client.call(request::Configure{.checks_image = "image", .timeout_s = 7});
  CHECK(reply.outcome.status == Status::timeout);
  CHECK_FALSE(reply.outcome.blames_machine);
  CHECK(reply.outcome.exceeded_limit_s == 7);
  CHECK(reply.outcome.message.find("display") != std::string::npos);
  CHECK(client.restarts() == 1);
}

TEST_CASE_FIXTURE(MockMachine,
                  "a caller that holds an exclusive GPU is told so, unless under MPS") {
  cuda.require<int(unsigned)>("cuInit")(0);
  cuda.require<void(int)>("mock_use_gpu")(0);
  CHECK_NOTHROW(require_room_for_worker(0));

  set(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
  set("MOCK_CUDA_HELD", "1");
  const TemporaryFolder folder;
  storage::Cache cache(folder.path() / "cache.db", storage::Cache::Access::write);
  TuneOptions options;
  options.compile.worker_program = TUNER_PROGRAM;
  CHECK_THROWS_WITH_AS(find_peak(cache, options, {}), doctest::Contains("this program holds it"),
                       Unavailable);

  set("MOCK_CUDA_MPS", "1");
  CHECK_NOTHROW(require_room_for_worker(0));
}

TEST_CASE("prebuilt checks serve only their own architecture, and so no Jetson") {
  const std::string version = find_toolkit().version;
  CHECK(prebuilt_checks(80, version));
  CHECK(prebuilt_checks(86, version));
  CHECK_FALSE(prebuilt_checks(87, version));
}

TEST_CASE("a card with its fp64 units cut down is not held against its architecture's rate") {
  const DeviceInfo hopper{.arch = 90, .sm_count = 132, .clock_khz = 1'980'000};
  CHECK(peak_gflop_per_s(hopper, Precision::fp64, 31'000) == doctest::Approx(33'454).epsilon(1e-3));
  CHECK_FALSE(peak_gflop_per_s(hopper, Precision::fp64, 1000));
  // The plain kernel may not have the instructions that reach the tensor cores' rate.
  CHECK(peak_gflop_per_s(hopper, Precision::bf16, 150'000));
}

TEST_CASE("a GPU without NVIDIA's kernel module is told from a machine without a GPU") {
  const auto is_found = [](const char* vendor, const char* kind, const std::string& module) {
    const TemporaryFolder devices;
    const fs::path device = devices.path() / "0000:01:00.0";
    fs::create_directory(device);
    std::ofstream(device / "vendor") << vendor << "\n";
    std::ofstream(device / "class") << kind << "\n";
    if (!module.empty()) fs::create_symlink("../../drivers/" + module, device / "driver");
    return has_gpu_without_module(devices.path());
  };
  CHECK(is_found("0x10de", "0x030200", ""));
  CHECK(is_found("0x10de", "0x030000", "nouveau"));
  CHECK_FALSE(is_found("0x10de", "0x030200", "nvidia"));
  CHECK_FALSE(is_found("0x10de", "0x030200", "vfio-pci"));
  CHECK_FALSE(is_found("0x10de", "0x060400", ""));
  CHECK_FALSE(is_found("0x1a03", "0x030000", ""));
}

}  // namespace
}  // namespace tuner
