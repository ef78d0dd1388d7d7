#include "tuner/workers/device/worker/energy.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "tuner/support/stopwatch.hpp"

namespace tuner {
namespace {

constexpr double settling_s = 0.15;  // The counter lags the load.
constexpr double least_window_s = 0.28;
constexpr double longest_window_s = 1;
constexpr double window_accuracy = 0.015;
constexpr double patience_s = 5;
constexpr double load_batch_us = 10'000;

// The counter moved at `seconds`, give or take `doubt_s`: a reading can take many milliseconds.
struct CounterStep {
  double seconds;
  double doubt_s;
  double joules;
};

// From one step of the counter to a later one, since it stands still in between. 0 if it never
// moves.
double watch_power(const EnergyMeter& meter, const std::stop_token& stop) {
  const Stopwatch clock;
  std::vector<CounterStep> steps;
  double asked_at = 0;
  std::optional<double> last = meter.joules();
  while (!stop.stop_requested() && clock.seconds() < patience_s) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    const double earliest = std::exchange(asked_at, clock.seconds());
    const std::optional<double> joules = meter.joules();
    const double latest = clock.seconds();
    const std::optional<double> before = std::exchange(last, joules);
    if (!joules || !before || *joules == *before || latest < settling_s) continue;
    const CounterStep step{(earliest + latest) / 2, (latest - earliest) / 2, *joules};
    for (const CounterStep& start : steps) {
      const double window_s = step.seconds - start.seconds;
      const bool is_sharp = start.doubt_s + step.doubt_s <= window_accuracy * window_s;
      if (window_s >= (is_sharp ? least_window_s : longest_window_s))
        return (step.joules - start.joules) / window_s;
    }
    steps.push_back(step);
  }
  return 0;
}

struct Cycle {
  double seconds = 0;
  double joules = 0;
};

Cycle repeat(const EnergyMeter& meter, const Batch::Step& cycle) {
  std::atomic<double> watts = -1;
  const std::jthread watcher(
      [&](const std::stop_token& stop) { watts = std::max(watch_power(meter, stop), 0.0); });
  const Stopwatch clock;
  double cycles = 0;
  do {
    cycle();
    ++cycles;
  } while (watts < 0);
  if (watts == 0) throw Unavailable("the GPU's energy counter does not move");
  const double seconds = clock.seconds() / cycles;
  return {seconds, watts * seconds};
}

}  // namespace

Energy measure_energy(const DeviceContext& context, const EnergyMeter& meter, Timer& timer,
                      const Runner& runner, double expected_us) {
  // A flush would draw more than the runs do.
  const Batch batch(context, {timer.batching().most_runs}, runner.operations(), expected_us,
                    load_batch_us);
  const std::size_t runs = batch.leading() + batch.counted();
  const auto cycle_of = [&](const Batch::Step& run) {
    return repeat(meter, [&] {
      const Watchdog::Watch watch = batch.watch();
      for (std::size_t done = 0; done < runs; ++done) run();
      timer.restore_used();
      context.device.wait();
    });
  };
  timer.begin(runner);
  const Cycle whole = cycle_of([&] { timer.run_next(runner); });
  const Cycle restoring = timer.restores() ? cycle_of([&] { timer.skip_next(); }) : Cycle{};
  Cycle own{whole.seconds - restoring.seconds, whole.joules - restoring.joules};
  // Runs that are lost in the noise of the restoring get their time's share of the whole.
  if (own.seconds < whole.seconds / 10 || own.joules <= 0) {
    own.seconds = 1e-6 * expected_us * runs;
    own.joules = whole.joules * own.seconds / whole.seconds;
  }
  return {own.joules / runs, own.joules / own.seconds};
}

}  // namespace tuner
