#include "tuner/workers/device/worker/races.hpp"

#include <algorithm>
#include <limits>

#include "tuner/support/hash.hpp"
#include "tuner/support/stopwatch.hpp"

namespace tuner {
namespace {

using OtherData = RacePlan::OtherData;

// ProblemBuffers::check() leaves scratch buffers as they are in odd rounds, and fills them in even
// ones.
constexpr int round_on_leftovers = 1;
int round_on_garbage(std::size_t index) { return index % 2 == 0 ? 2 : 4; }

// The longest delay that keeps a run short, if all the time of the last one was delay.
double affordable_delay(std::uint32_t last_cycles, double last_us) {
  constexpr double longest_run_us = 100'000;
  constexpr double least_cycles = 512;
  return std::max(least_cycles, last_cycles * longest_run_us / std::max(last_us, 1.0));
}

// However slow the delays make a run, it gets both of one pair of opposite orders.
bool has_time_for(const RacePlan& plan, std::size_t round, double seconds) {
  constexpr double most_seconds = 1;
  if (round >= plan.least_rounds) return seconds <= plan.seconds;
  return round < 2 || plan.rounds[round].order == Disturbance::Order::usual ||
         seconds <= most_seconds;
}

checks::RandomRange end_of(checks::RandomRange range, bool is_high) {
  if (range.shape == checks::RandomRange::normal) {
    range.low += is_high ? range.high : -range.high;
    return range;
  }
  const double reals = (range.high - range.low) / 4;
  const checks::Word integers = (range.integer_high - range.integer_low) / 4;
  if (is_high) {
    range.low = range.high - reals;
    range.integer_low = range.integer_high - integers;
  } else {
    range.high = range.low + reals;
    range.integer_high = range.integer_low + integers;
  }
  return range;
}

void redraw(Checker& checker, const BufferSpec& buffer, Address address, OtherData data) {
  for (std::size_t field = 0; field < buffer.fields.size(); ++field) {
    checks::RandomRange range = buffer.initial.ranges[field];
    if (data == OtherData::high || data == OtherData::low)
      range = end_of(range, data == OtherData::high);
    checker.randomize(view_of(buffer, buffer.fields[field], address),
                      hash64(buffer.name + " before") + field, range);
  }
}

void run_on(OtherData data, const DeviceContext& context, ProblemBuffers& problem_buffers,
            const Runner& runner) {
  const std::vector<Address> addresses = problem_buffers.arrange(runner, round_on_garbage(0));
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const BufferSpec& buffer = problem_buffers.buffers()[index];
    const Range given = problem_buffers.initial(index);
    if (given.begin == 0) continue;
    const Address address = addresses[index];
    if (buffer.initial.kind == Generator::Kind::random) {
      redraw(context.checker, buffer, address, data);
    } else if (data == OtherData::rotated && buffer.length > 1 &&
               std::ranges::all_of(buffer.fields, is_floating, &Field::scalar)) {
      // Integers stay in place, being often offsets.
      const std::size_t step = buffer.element_bytes;
      context.device.copy(address, {given.begin + step, given.bytes - step});
      context.device.copy(address + given.bytes - step, {given.begin, step});
    }
  }
  // The kernels see a `constant` through its symbol.
  for (const Plan::Symbol& symbol : runner.plan().symbols()) {
    context.device.copy(
        runner.module().variable(symbol.name).begin,
        {addresses[symbol.buffer], problem_buffers.buffers()[symbol.buffer].bytes()});
  }
  problem_buffers.run_once(runner, addresses, context.timeout_s);
}

}  // namespace

Outcome check_races(const DeviceContext& context, ProblemBuffers& problem_buffers,
                    const request::CheckRaces& request) {
  const Stopwatch stopwatch;
  const RacePlan& plan = request.plan;
  const std::unique_ptr<Module> module = context.device.load(request.runnable.image);
  const Runner runner(context.device, *module, request.runnable.plan);
  if (plan.other_data) {
    run_on(*plan.other_data, context, problem_buffers, runner);
    return problem_buffers.check(runner, round_on_leftovers).outcome;
  }
  double most_cycles = std::numeric_limits<double>::infinity();
  for (std::size_t index = 0; index < plan.rounds.size(); ++index) {
    if (!has_time_for(plan, index, stopwatch.seconds())) break;
    Disturbance disturbance = plan.rounds[index];
    disturbance.delay_cycles = std::min<double>(disturbance.delay_cycles, most_cycles);
    context.device.disturb(*module, disturbance);
    const ProblemBuffers::Checked checked = problem_buffers.check(runner, round_on_garbage(index));
    if (!checked.outcome.ok()) return checked.outcome;
    most_cycles = affordable_delay(disturbance.delay_cycles, checked.time_us);
  }
  return {};
}

}  // namespace tuner
