#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "tuner/backend/cuda/nvml_gpu.hpp"
#include "tuner/backend/monitor.hpp"

namespace tuner {

// Reads a GPU of this machine through NVML, on a thread of its own, since NVML is slow. Without
// NVML it sees nothing.
class GpuMonitor final : public Monitor {
 public:
  // NVML numbers devices in its own way, so the GPU is named by its UUID.
  explicit GpuMonitor(std::string uuid, std::string library = nvml_library_name);

  [[nodiscard]] std::uint64_t disturbances() const override;
  [[nodiscard]] bool disturbed() const override;
  [[nodiscard]] std::string last_disturbance() const override;
  // Returns after a reading that began after the call.
  void read_now() override;

 private:
  void watch(const std::stop_token& stop, const std::string& uuid, const std::string& library);

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t requested_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t disturbances_ = 0;
  bool disturbed_ = false;
  std::string last_disturbance_;
  std::jthread thread_;
};

}  // namespace tuner
