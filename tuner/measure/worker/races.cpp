#include "tuner/measure/worker/races.hpp"

#include <algorithm>
#include <limits>

#include "tuner/support/stopwatch.hpp"

namespace tuner {
namespace {

// Testbed::check() leaves scratch buffers as they are in odd rounds, and fills them in even ones.
constexpr int round_on_leftovers = 1;
int round_on_garbage(std::size_t index) { return index % 2 == 0 ? 2 : 4; }

// The longest delay that keeps a run short, if all the time of the last one was delay.
double affordable_delay(std::uint32_t last_cycles, double last_us) {
  constexpr double longest_run_us = 100'000;
  return last_cycles * std::max(longest_run_us / std::max(last_us, 1.0), 1.0);
}

// Values that the user gave stay in the user's domain. Integers stay in place, being often offsets.
void run_on_rotated_data(const Bench& bench, Testbed& testbed, const Runner& runner) {
  const std::vector<Address> addresses = testbed.arrange(runner, round_on_garbage(0));
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const BufferSpec& buffer = testbed.buffers()[index];
    const Range given = testbed.initial(index);
    if (given.begin == 0 || buffer.length < 2 || buffer.initial.kind == Generator::Kind::random ||
        !std::ranges::all_of(buffer.fields, is_floating, &Field::scalar)) {
      continue;
    }
    const std::size_t step = buffer.element_bytes;
    bench.device.copy(addresses[index], {given.begin + step, given.bytes - step});
    bench.device.copy(addresses[index] + given.bytes - step, {given.begin, step});
  }
  const Watchdog::Watch watch(bench.watchdog, bench.timeout_s);
  runner.run(addresses);
  bench.device.wait();
}

}  // namespace

Outcome check_races(const Bench& bench, Testbed& testbed, const request::CheckRaces& request) {
  const Stopwatch stopwatch;
  const RacePlan& plan = request.plan;
  const std::unique_ptr<Module> module = bench.device.load(request.runnable.image);
  const Runner runner(bench.device, *module, request.runnable.plan);
  if (plan.other_data) testbed.run_on_other_data(runner, *plan.other_data);
  if (plan.rotated_data) run_on_rotated_data(bench, testbed, runner);
  if (plan.rounds.empty()) return testbed.check(runner, round_on_leftovers).outcome;
  double most_cycles = std::numeric_limits<double>::infinity();
  for (std::size_t index = 0; index < plan.rounds.size(); ++index) {
    if (index >= plan.least_rounds && stopwatch.seconds() > plan.seconds) break;
    Disturbance disturbance = plan.rounds[index];
    disturbance.delay_cycles = std::min<double>(disturbance.delay_cycles, most_cycles);
    bench.device.disturb(*module, disturbance);
    const Testbed::Checked checked = testbed.check(runner, round_on_garbage(index));
    if (!checked.outcome.ok()) return checked.outcome;
    most_cycles = affordable_delay(disturbance.delay_cycles, checked.time_us);
  }
  return {};
}

}  // namespace tuner
