#include "tuner/backend/cuda/graphics_load.hpp"

#include <algorithm>
#include <chrono>
#include <span>
#include <type_traits>
#include <vector>

namespace tuner {

// nvmlProcessInfo_t and nvmlProcessUtilizationSample_t.
struct GraphicsLoad::Process {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance, compute_instance;
};
struct GraphicsLoad::Sample {
  unsigned pid;
  unsigned long long time_us;
  unsigned sm_percent, memory_percent, encoder_percent, decoder_percent;
};

GraphicsLoad::GraphicsLoad(const NvmlGpu& gpu)
    : device_(gpu.handle),
      processes_(gpu.library.find<std::remove_pointer_t<decltype(processes_)>>(
          "nvmlDeviceGetGraphicsRunningProcesses_v3")),
      samples_(gpu.library.find<std::remove_pointer_t<decltype(samples_)>>(
          "nvmlDeviceGetProcessUtilization")),
      seen_until_us_(std::chrono::system_clock::now().time_since_epoch() /
                     std::chrono::microseconds(1)) {}

bool GraphicsLoad::has_drawn() {
  constexpr unsigned spare = 8;  // For processes that start between two calls.
  constexpr unsigned least_percent = 3;
  unsigned count = 0;
  if (processes_ == nullptr || samples_ == nullptr ||
      processes_(device_, &count, nullptr) != NvmlGpu::insufficient_size)
    return false;
  std::vector<Process> processes(count += spare);
  if (processes_(device_, &count, processes.data()) != NvmlGpu::success) return false;
  processes.resize(count);

  count = 0;
  samples_(device_, nullptr, &count, seen_until_us_);
  std::vector<Sample> samples(count += spare);
  if (samples_(device_, samples.data(), &count, seen_until_us_) != NvmlGpu::success) return false;
  bool has_drawn = false;
  for (const Sample& sample : std::span(samples).first(count)) {
    seen_until_us_ = std::max(seen_until_us_, sample.time_us);
    has_drawn = has_drawn || (sample.sm_percent >= least_percent &&
                              std::ranges::count(processes, sample.pid, &Process::pid) != 0);
  }
  return has_drawn;
}

}  // namespace tuner
