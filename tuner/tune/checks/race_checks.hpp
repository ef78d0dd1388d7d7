#pragma once

#include <utility>
#include <vector>

#include "tuner/tune/checks/trials.hpp"

namespace tuner {

// Provokes the races and stale state of finalists.
class RaceChecks {
 public:
  RaceChecks(DeviceSession& session, Evaluator& evaluator)
      : session_(session), evaluator_(evaluator) {}

  // For a configuration that has joined the final, so that any code for it compiles meanwhile.
  void expect(const Configuration& configuration);
  // `runnable` is the code that would ship, at the tuned size. The winner gets more rounds. What a
  // configuration has passed is not repeated.
  Outcome check(const Configuration& configuration, const Runnable& runnable, bool is_winner);
  // The same at another size, with the warps alone.
  Outcome check_order(const Configuration& configuration, const Runnable& runnable);
  // Only a partial tile shows whether its padding in shared memory is written. Where no variant
  // passes, the candidate is kept for the tuned size alone.
  void check_at_odd_size(Trials& trials, Candidate& candidate, bool is_winner);
  // Likewise, only there may a block come round to a second tile.
  void check_at_larger_size(Trials& trials, Candidate& candidate, bool is_winner);

 private:
  struct Programs {
    VariantQueue::Handle original;
    VariantQueue::Handle altered;  // On the cpu device, the original.
  };

  Programs await_code(const Configuration& configuration);
  void check_in(Trials& trials, Trial trial, Candidate& candidate, bool is_winner);
  Outcome check_state(const Runnable& runnable);
  Outcome check_disturbed(const Variant& altered, const Interface& interface, Runnable runnable,
                          bool is_winner);
  bool fails_undisturbed(const Runnable& altered, const Outcome& failure);
  Outcome run(const Runnable& runnable, RacePlan plan);

  DeviceSession& session_;
  Evaluator& evaluator_;
  std::vector<std::pair<Configuration, bool>> passed_;  // And whether as the winner.
};

}  // namespace tuner
