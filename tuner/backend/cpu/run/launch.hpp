#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "tuner/backend/cpu/run/loaded_module.hpp"
#include "tuner/backend/cpu/run/reversed_blocks.hpp"

namespace tuner::cpu {

// One launch of a kernel, as its host threads share it. It owns all that they need.
class Launch {
 public:
  // Consecutive blocks, by their rank in the grid.
  struct Share {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  // Throws a DeviceError if a GPU would refuse the launch.
  Launch(const DeviceInfo& device, Kernel kernel, const Geometry& geometry,
         std::span<void* const> arguments);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  // All but the index and the services.
  [[nodiscard]] const tuner_cpu::Block& block() const { return block_; }
  // A cooperative launch has one for each block, so that all are alive at once.
  [[nodiscard]] std::size_t host_threads() const { return host_threads_; }

  // Hands the blocks out in order, which kernels that wait for an earlier block rely on, or as
  // ReversedBlocks does under every other Disturbance.
  Share take_share(std::size_t host_thread);

  // The barrier of a cooperative grid. Both are false if it can never be passed.
  bool wait_for_grid();
  bool leave_grid();

 private:
  struct alignas(256) ArgumentStorage {
    char bytes[256];
  };

  void copy_arguments(std::span<void* const> arguments);

  Kernel kernel_;
  tuner_cpu::Block block_{};
  std::vector<std::vector<ArgumentStorage>> storage_;
  std::vector<void*> arguments_;
  std::uint64_t blocks_ = 0;
  std::size_t host_threads_ = 0;
  std::uint64_t share_size_ = 1;
  std::atomic<std::uint64_t> next_block_ = 0;
  std::optional<ReversedBlocks> reversed_;  // Its spare host thread is the last.

  std::mutex grid_mutex_;
  std::condition_variable grid_passed_;
  std::uint64_t grid_phase_ = 0;
  std::uint64_t blocks_waiting_ = 0;
  bool block_has_left_ = false;
};

}  // namespace tuner::cpu
