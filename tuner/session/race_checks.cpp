#include "tuner/session/race_checks.hpp"

namespace tuner {

void RaceChecks::expect(const Configuration& configuration) {
  evaluator_.variants().request_alone(configuration);
}

Outcome RaceChecks::check(const Configuration& /*configuration*/, const Runnable& runnable,
                          bool is_winner) {
  return lab_.client().call(request::CheckRaces{runnable, {is_winner ? 4 : 1, 4}}).outcome;
}

}  // namespace tuner
