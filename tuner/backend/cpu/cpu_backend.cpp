#include "tuner/backend/backend.hpp"
#include "tuner/backend/cpu/cpu_device.hpp"
#include "tuner/backend/cpu/host_compiler.hpp"
#include "tuner/backend/installed_headers.hpp"

namespace tuner {
namespace {

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string_view kind() const override { return "cpu"; }

  [[nodiscard]] const Capabilities& capabilities() const override {
    static constexpr Capabilities capabilities = {
        .runs_on_host = true,
        .check_blocks_per_sm = 4,
        .bandwidth_bytes = 256 << 20 /* More than a last-level cache holds. */};
    return capabilities;
  }

  [[nodiscard]] const TimingPolicy& timing_policy() const override {
    static constexpr TimingPolicy policy = {.default_timeout_s = 60,
                                            .search_batch_us = 500,
                                            .final_batch_us = 1000,
                                            .slow_run_us = 200'000,
                                            .search_samples = 3,
                                            .first_run_margin = 2,
                                            .finalist_margin = 0.5,
                                            .contender_margin = 0.5,
                                            .cheap_run_us = 2000,
                                            .final_s = 1.5,
                                            .finalist_recheck_s = 0.05,
                                            .winner_recheck_s = 1,
                                            .data_set_s = 0.01,
                                            .growth_s = 0.1,
                                            .trial_timeout_s = 10,
                                            .checked_bytes_per_s = 1e9,
                                            .memory_share = 0.25,
                                            .race_check_s = 0.02,
                                            .most_orders = 2,
                                            .least_warp_orders = 1,
                                            .least_slowdown = 1.5,
                                            .most_queued = 8};
    return policy;
  }

  [[nodiscard]] DeviceInfo describe(const std::string& /*device*/) const override {
    return cpu_info();
  }

  [[nodiscard]] std::unique_ptr<Device> open(const std::string& /*device*/) const override {
    return open_cpu_device();
  }

  [[nodiscard]] std::shared_ptr<Monitor> watch(const std::string& /*uuid*/) const override {
    return nullptr;
  }

  [[nodiscard]] std::unique_ptr<Compiler> make_compiler(
      const std::filesystem::path& folder) const override {
    return make_host_compiler(folder);
  }

  [[nodiscard]] std::string compiler_version() const override { return host_compiler_version(); }

  [[nodiscard]] std::string toolchain(const Template& kt,
                                      const DeviceInfo& /*device*/) const override {
    const std::string headers = installed_headers_note(kt, true);
    return host_compiler_version() + headers;
  }

  [[nodiscard]] std::string_view host_code_treatment() const override {
    return "which the cpu device leaves out";
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace tuner
