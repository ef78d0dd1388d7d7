#pragma once

#include "tuner/session/evaluator.hpp"

namespace tuner {

// Provokes the races and stale state of finalists.
class RaceChecks {
 public:
  RaceChecks(Lab& lab, Evaluator& evaluator) : lab_(lab), evaluator_(evaluator) {}

  // For a configuration that has joined the final, so that any code for it compiles meanwhile.
  void expect(const Configuration& configuration);
  // `runnable` is the code that would ship, at the tuned size. The winner gets more rounds.
  Outcome check(const Configuration& configuration, const Runnable& runnable, bool is_winner);

 private:
  Lab& lab_;
  Evaluator& evaluator_;
};

}  // namespace tuner
