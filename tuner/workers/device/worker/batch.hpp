#pragma once

#include <functional>
#include <limits>

#include "tuner/workers/device/worker/problem_buffers.hpp"

namespace tuner {

// Buffers that fill L2 so many times over are cold by the time that they are used again.
constexpr std::size_t l2_multiple = 4;

// What a problem's buffers demand of its batches.
struct Batching {
  std::size_t most_runs = std::numeric_limits<std::size_t>::max();
  Range flush;  // Written before each batch, unless it is empty.
  bool leads_single_run = false;
  bool is_gated = true;
};

// Runs in a row that last about `batch_us`, if each takes `expected_us` and `operations` entries of
// the device's queue.
class Batch {
 public:
  using Step = std::function<void()>;

  Batch(const DeviceContext& context, const Batching& batching, std::size_t operations,
        double expected_us, double batch_us);

  // The time of one run. `finish` may queue untimed work.
  double time(const Step& run, const Step& finish = {}) const;

  // For measuring something else: the untimed start, and then the runs that count.
  void flush() const;
  [[nodiscard]] std::size_t leading() const { return leading_; }
  [[nodiscard]] std::size_t counted() const { return counted_; }
  [[nodiscard]] Watchdog::Watch watch() const;

 private:
  DeviceContext context_;
  Range flush_;
  double expected_us_;
  std::size_t leading_;
  std::size_t counted_;
  bool is_gated_;
};

}  // namespace tuner
