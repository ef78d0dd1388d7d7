#pragma once

#include <vector>

#include "tuner/workers/device/worker/oracle_runner.hpp"

namespace tuner {

// Gives a problem its right outputs, and the rules by which to compare with them.
class RightResults {
 public:
  RightResults(const DeviceContext& context, MemoryPool& pool, ProblemBuffers& problem_buffers,
               Module& oracle, std::atomic<OracleStep>& step)
      : context_(context),
        pool_(pool),
        problem_buffers_(problem_buffers),
        step_(step),
        oracle_(context, problem_buffers, oracle, step) {}

  // A failure is the oracle's own, or that of the default as the reference.
  Outcome make(OracleReport& report);

  // As ProblemBuffers::check(). The first wrong value has the oracle examined, if that was put off,
  // and is then judged again. A failure that leaves a step standing is the oracle's.
  ProblemBuffers::Checked check(const Runner& runner, int round,
                                std::optional<std::size_t> end_alignment = std::nullopt);

 private:
  // Memory for a copy of each output.
  struct Outputs {
    std::vector<MemoryPool::Lease> memory;
    std::vector<Address> addresses;
  };

  Outputs allocate_outputs();
  [[nodiscard]] bool has_room_for(std::size_t copies) const;
  Outcome examine();
  Outcome check_reads();
  void measure_spread();
  OracleReport set_rules();
  std::vector<BlindSpot> find_blind_spots();
  // Whether the numbers at `address` would pass as an output.
  bool would_pass(std::size_t buffer, Address address, bool exactly);

  [[nodiscard]] const std::vector<BufferSpec>& buffers() const {
    return problem_buffers_.buffers();
  }
  [[nodiscard]] const Judging& judging() const { return problem_buffers_.problem().judging; }

  DeviceContext context_;
  MemoryPool& pool_;
  ProblemBuffers& problem_buffers_;
  std::atomic<OracleStep>& step_;
  OracleRunner oracle_;
  bool examined_ = false;
  double nudge_ = 0;
};

}  // namespace tuner
