#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "tuner/workers/device/worker/batch.hpp"

namespace tuner {

// Times batches of runs, each on its own copy of the buffers, so that none finds its data in L2.
class Timer {
 public:
  // `draws` is empty, or has an entry for each buffer. The usual ones leave it its own data.
  Timer(const DeviceContext& context, ProblemBuffers& problem_buffers, std::vector<Draws> draws);

  // Call it before the samples of each variant.
  void begin(const Runner& runner);
  // The time of one run, from a batch that lasts about `batch_us` if a run takes `expected_us`.
  double sample(const Runner& runner, double expected_us, double batch_us);
  // The time of one run in the second half of `seconds`, throughout which the device is busy.
  double sustain(const Runner& runner, double expected_us, double seconds);

  // "rotate", "flush" or "warm".
  [[nodiscard]] std::string_view method() const;
  [[nodiscard]] std::size_t copies() const { return copies_; }
  [[nodiscard]] Batching batching() const;

  // For batches of another kind. No more than batching().most_runs may come between two restores.
  void run_next(const Runner& runner);
  void skip_next();  // As if it had run.
  void restore_used();
  [[nodiscard]] bool restores() const { return has_inout_; }

 private:
  struct Copies {
    std::size_t buffer;
    std::size_t stride;
    std::unique_ptr<Memory> memory;  // Null where there is one copy: the problem's own.
  };

  void plan_copies();
  void place(std::size_t copy);
  [[nodiscard]] bool has_other_data(std::size_t buffer) const;
  void fill(std::size_t buffer);
  void restore(std::size_t copy, bool inputs_too);

  DeviceContext context_;
  ProblemBuffers& problem_buffers_;
  std::vector<Draws> draws_;
  std::vector<Copies> rotated_;
  std::size_t copies_ = 1;
  bool has_inout_ = false;
  std::unique_ptr<Memory> flush_;
  std::size_t next_copy_ = 0;
  std::size_t used_ = 0;  // Since the last restore.
  std::vector<Address> addresses_;
};

}  // namespace tuner
