#pragma once

#include <optional>

#include "tuner/tune/evaluator.hpp"
#include "tuner/tune/final/interleaved_timing.hpp"

namespace tuner {

// The host function of a `baseline` line, which is checked and timed beside the finalists; or a
// GivenReference, which is timed ahead of them. Nothing that goes wrong here costs the verdict.
class BaselineRun {
 public:
  BaselineRun(const Job& job, DeviceSession& session, Evaluator& evaluator);

  // Empty if it cannot be timed.
  [[nodiscard]] std::optional<TimedVariant> to_time() const;
  // Takes that back, with its times. False if it failed meanwhile, and is now left out.
  bool record(const TimedVariant& timed);

  [[nodiscard]] const Verdict::Baseline& result() const { return result_; }

 private:
  void time_reference(DeviceClient& client);
  void give_up(const Outcome& outcome);

  Verdict::Baseline result_;
  std::optional<Runnable> runnable_;
};

}  // namespace tuner
