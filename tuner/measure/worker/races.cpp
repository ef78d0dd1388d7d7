#include "tuner/measure/worker/races.hpp"

#include "tuner/support/stopwatch.hpp"

namespace tuner {

Outcome check_races(const Bench& bench, Testbed& testbed, const request::CheckRaces& request) {
  const Stopwatch stopwatch;
  const RacePlan& plan = request.plan;
  const std::unique_ptr<Module> module = bench.device.load(request.runnable.image);
  const Runner runner(bench.device, *module, request.runnable.plan);
  Outcome outcome;
  for (int round = 0; round < plan.most_rounds && outcome.ok(); ++round) {
    if (round >= plan.least_rounds && stopwatch.seconds() > plan.seconds) break;
    outcome = testbed.check(runner, round).outcome;
  }
  return outcome;
}

}  // namespace tuner
