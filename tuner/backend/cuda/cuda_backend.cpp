#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/cuda/cuda_compiler.hpp"
#include "tuner/backend/cuda/cuda_device.hpp"
#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/gpu_monitor.hpp"
#include "tuner/backend/cuda/nvcc/nvcc.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/backend/installed_headers.hpp"
#include "tuner/planning/target_arch.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

class CudaBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view kind() const override { return "cuda"; }

  [[nodiscard]] const Capabilities& capabilities() const override {
    static constexpr Capabilities capabilities = {
        .has_meters = true,
        .delays_warps_in_code = true,
        .clears_freed_memory = true,
        .calls_host_functions = true,
        .check_threads = 256,
        .check_blocks_per_sm = 32,
        // The start and end of a run over so much are below 1% of its time.
        .bandwidth_bytes = std::size_t{2} << 30};
    return capabilities;
  }

  [[nodiscard]] const TimingPolicy& timing_policy() const override {
    static constexpr TimingPolicy policy = {.default_timeout_s = 10,
                                            .search_batch_us = 200,
                                            .final_batch_us = 1000,
                                            .slow_run_us = 20'000,
                                            .search_samples = 3,
                                            .first_run_margin = 0.25,
                                            .finalist_margin = 0.05,
                                            .contender_margin = 0.02,
                                            .cheap_run_us = 20,
                                            .final_s = 2,
                                            .finalist_recheck_s = 0.001,
                                            .winner_recheck_s = 0.25,
                                            .data_set_s = 0.002,
                                            .growth_s = 0.1,
                                            .trial_timeout_s = 2,
                                            .checked_bytes_per_s = 5e11,
                                            .memory_share = 0.6,
                                            .race_check_s = 0.004,
                                            .most_orders = 8,
                                            .least_warp_orders = 8,
                                            .least_slowdown = 1.03,
                                            .most_queued = 256};
    return policy;
  }

  [[nodiscard]] DeviceInfo describe(const std::string& device) const override {
    return gpu_info(std::stoi(device));
  }

  [[nodiscard]] std::unique_ptr<Device> open(const std::string& device) const override {
    return open_gpu(std::stoi(device));
  }

  [[nodiscard]] std::shared_ptr<Monitor> watch(const std::string& uuid) const override {
    return std::make_shared<GpuMonitor>(uuid);
  }

  [[nodiscard]] std::unique_ptr<Compiler> make_compiler(
      const std::filesystem::path& folder) const override {
    return make_cuda_compiler(folder);
  }

  // Each toolkit that may compile: "13.0 or 12.4".
  [[nodiscard]] std::string compiler_version() const override {
    std::vector<std::string> versions;
    for (const Toolkit& toolkit : usable_toolkits()) {
      if (std::ranges::count(versions, toolkit.version) == 0) versions.push_back(toolkit.version);
    }
    return join(versions, " or ");
  }

  [[nodiscard]] std::string toolchain(const Template& kt, const DeviceInfo& device) const override {
    const bool is_for_any_gpu = device.arch == 0;
    const ToolkitInUse in_use(
        toolkit_for(is_for_any_gpu ? "" : arch_for(kt, device), usable_toolkits()));
    const std::string headers = installed_headers_note(kt, false);
    return fmt::format("driver {}, {}{}{}", device.driver, gpu_compiler_version(kt), headers,
                       is_for_any_gpu ? ", of " + compiler_version() : "");
  }

  [[nodiscard]] std::string_view host_code_treatment() const override {
    return "which is left out if NVRTC can compile the rest; else nvcc compiles it";
  }
};

}  // namespace

const Backend& cuda_backend() {
  static const CudaBackend backend;
  return backend;
}

}  // namespace tuner
