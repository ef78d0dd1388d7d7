#pragma once

#include <vector>

#include "tuner/measure/worker/oracle_runner.hpp"

namespace tuner {

// Gives a testbed its right outputs, and the rules by which to compare with them.
class RightResults {
 public:
  RightResults(const Bench& bench, MemoryPool& pool, Testbed& testbed, Module& oracle,
               std::atomic<OracleStep>& step)
      : bench_(bench),
        pool_(pool),
        testbed_(testbed),
        step_(step),
        oracle_(bench, testbed, oracle, step) {}

  // A failure is the oracle's own, or that of the default as the reference.
  Outcome make(OracleReport& report);

  // As Testbed::check(). The first wrong value has the oracle examined, if that was put off, and is
  // then judged again. A failure that leaves a step standing is the oracle's.
  Testbed::Checked check(const Runner& runner, int round,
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

  [[nodiscard]] const std::vector<BufferSpec>& buffers() const { return testbed_.buffers(); }
  [[nodiscard]] const Judging& judging() const { return testbed_.problem().judging; }

  Bench bench_;
  MemoryPool& pool_;
  Testbed& testbed_;
  std::atomic<OracleStep>& step_;
  OracleRunner oracle_;
  bool examined_ = false;
  double nudge_ = 0;
};

}  // namespace tuner
