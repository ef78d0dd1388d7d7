#include "tuner/backend/cuda/gpu_monitor.hpp"

#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "tuner/backend/cuda/gpu_info.hpp"
#include "tuner/backend/cuda/graphics_load.hpp"
#include "tuner/backend/cuda/nvml_gpu.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

constexpr auto reading_interval = std::chrono::milliseconds(100);

class Nvml {
 public:
  Nvml(const std::string& uuid, const std::string& library_name) : uuid_(uuid) {
    std::string reason;
    const auto gpu = NvmlGpu::open(uuid, library_name, reason);
    if (!gpu) return;
    device_ = gpu->handle;
    card_ = gpu->card;
    graphics_.emplace(*gpu);
    reasons_ = gpu->library.find<Reasons>("nvmlDeviceGetCurrentClocksEventReasons");
    if (reasons_ == nullptr) {
      reasons_ = gpu->library.find<Reasons>("nvmlDeviceGetCurrentClocksThrottleReasons");
    }
    processes_ = gpu->library.find<Processes>("nvmlDeviceGetComputeRunningProcesses_v3");
    shutdown_ = gpu->library.find<int()>("nvmlShutdown");
  }

  // Files of the driver that are left open would hold up our exit while a worker is torn down.
  ~Nvml() {
    if (shutdown_ != nullptr) shutdown_();
  }

  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // Empty if all is well.
  [[nodiscard]] std::string disturbance() {
    std::vector<std::string> found;
    if (const std::string causes = throttling(); !causes.empty()) {
      found.push_back("the GPU was throttled (" + causes + ")");
    }
    // Process ids mean nothing across containers, so count instead.
    unsigned count = 0;
    if (processes_ != nullptr &&
        processes_(device_, &count, nullptr) == NvmlGpu::insufficient_size && count > 1) {
      // Ours are the worker, and perhaps this program, whose reference may make a context at any
      // time.
      const unsigned others = count - (has_own_context(uuid_) ? 2 : 1);
      if (others == 1) found.emplace_back("another process was using the GPU");
      if (others > 1)
        found.push_back(std::to_string(others) + " other processes were using the GPU");
    }
    if (graphics_ && graphics_->has_drawn())
      found.emplace_back("a desktop or another program was drawing on the GPU");
    return join(found, ", and ");
  }

 private:
  using Reasons = int(void*, unsigned long long*);
  using Processes = int(void*, unsigned*, void*);

  [[nodiscard]] std::string throttling() const {
    constexpr std::array<std::pair<unsigned, const char*>, 3> slowdowns = {
        {{0x04, power_limit_words}, {0x20 | 0x40, "too hot"}, {0x08 | 0x80, "hardware slowdown"}}};
    unsigned long long mask = 0;
    if (reasons_ == nullptr || reasons_(card_, &mask) != NvmlGpu::success) return {};
    std::vector<std::string> causes;
    for (const auto& [bits, cause] : slowdowns) {
      if ((mask & bits) != 0) causes.emplace_back(cause);
    }
    return join(causes, ", ");
  }

  std::string uuid_;
  void* device_ = nullptr;
  void* card_ = nullptr;
  std::optional<GraphicsLoad> graphics_;
  Reasons* reasons_ = nullptr;
  Processes* processes_ = nullptr;
  int (*shutdown_)() = nullptr;
};

}  // namespace

GpuMonitor::GpuMonitor(std::string uuid, std::string library)
    : thread_([this, uuid = std::move(uuid), library = std::move(library)](
                  const std::stop_token& stop) { watch(stop, uuid, library); }) {}

void GpuMonitor::watch(const std::stop_token& stop, const std::string& uuid,
                       const std::string& library) {
  Nvml nvml(uuid, library);
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const std::uint64_t request = requested_;
    lock.unlock();
    std::string found = nvml.disturbance();
    lock.lock();
    disturbed_ = !found.empty();
    if (disturbed_) {
      ++disturbances_;
      last_disturbance_ = std::move(found);
    }
    answered_ = request;
    changed_.notify_all();
    changed_.wait_for(lock, stop, reading_interval, [this] { return requested_ != answered_; });
  }
}

std::uint64_t GpuMonitor::disturbances() const {
  const std::scoped_lock lock(mutex_);
  return disturbances_;
}

bool GpuMonitor::disturbed() const {
  const std::scoped_lock lock(mutex_);
  return disturbed_;
}

std::string GpuMonitor::last_disturbance() const {
  const std::scoped_lock lock(mutex_);
  return last_disturbance_;
}

void GpuMonitor::read_now() {
  std::unique_lock lock(mutex_);
  const std::uint64_t request = ++requested_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return answered_ >= request; });
}

}  // namespace tuner
