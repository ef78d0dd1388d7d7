#include "tuner/workers/device/worker/handler.hpp"

#include <algorithm>

#include "tuner/backend/backend.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/stopwatch.hpp"
#include "tuner/workers/device/worker/counters.hpp"
#include "tuner/workers/device/worker/energy.hpp"
#include "tuner/workers/device/worker/races.hpp"
#include "tuner/workers/device/worker/reference_times.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_modules = 64;

}  // namespace

Device& Handler::device() {
  if (!device_) device_ = open_device_();
  return *device_;
}

Handler::Prepared::Prepared(Handler& handler, request::Prepare request)
    : oracle(handler.oracle_module(request.oracle_image)),
      problem_buffers(*handler.context_, *handler.pool_, *oracle, std::move(request)),
      results(*handler.context_, *handler.pool_, problem_buffers, *oracle, handler.step_) {}

std::shared_ptr<Module> Handler::oracle_module(const std::string& image) {
  if (const std::uint64_t hash = hash64(image); !oracle_ || hash != oracle_hash_) {
    oracle_ = device().load(image);
    oracle_hash_ = hash;
  }
  return oracle_;
}

Timer& Handler::timer() {
  if (!timer_) timer_.emplace(*context_, problem_buffers(Slot::tuned), timing_draws_);
  pool_->await_clearing();
  return *timer_;
}

Runner Handler::runner_for(const Runnable& runnable, bool may_share_module) {
  const std::uint64_t hash =
      hash64(runnable.image) + (may_share_module ? 0 : hash64(runnable.owner));
  if (const auto found = std::ranges::find(modules_, hash, &Loaded::hash);
      found != modules_.end()) {
    modules_.splice(modules_.begin(), modules_, found);
  } else {
    if (modules_.size() == most_modules) modules_.pop_back();
    modules_.push_front({hash, runnable.plan.is_host ? device().load_host_library(runnable.image)
                                                     : device().load(runnable.image)});
  }
  return {device(), *modules_.front().module, runnable.plan};
}

void Handler::forget_last_module() {
  if (!modules_.empty()) modules_.pop_front();
}

Reply Handler::operator()(const request::Open& /*request*/) {
  device();
  return {};
}

Reply Handler::operator()(const request::Configure& request) {
  checker_.emplace(device(), request);
  if (!pool_) pool_.emplace(device());
  context_.emplace(DeviceContext{device(), *checker_, watchdog_, request.timeout_s, request.cold_l2,
                                 reference_});
  return {};
}

Reply Handler::operator()(const request::Evaluate& request) {
  constexpr std::size_t records_bytes = 2 << 20;
  const std::shared_ptr<Module> oracle = oracle_module(request.image);
  const MemoryPool::Lease records = pool_->allocate(records_bytes);
  Address begin = records->range().begin;
  std::uint64_t used = sizeof(used);
  device().upload(begin, {reinterpret_cast<const char*>(&used), sizeof(used)});
  auto frame = oracle_frame(request.numbers, std::vector<Address>(request.buffer_count));
  const Watchdog::Watch watch(watchdog_, context_->timeout_s, 1);
  device().launch(oracle->kernel(request.symbol), {}, std::array<void*, 2>{frame.data(), &begin});
  device().download({begin, sizeof(used)}).copy(reinterpret_cast<char*>(&used), sizeof(used));
  return {.records = device().download({begin, used}).substr(sizeof(used))};
}

Reply Handler::operator()(request::Prepare& request) {
  if (request.slot == Slot::tuned) {
    timer_.reset();
    timing_draws_.clear();
    modules_.clear();
    for (std::optional<Prepared>& each : prepared_) each.reset();
  }
  const bool is_tuned = request.slot == Slot::tuned;
  std::optional<Prepared>& slot = prepared(request.slot);
  slot.emplace(*this, std::move(request));
  Reply reply;
  reply.outcome = slot->results.make(reply.oracle);
  if (is_tuned) pool_->release_spare();
  return reply;
}

Reply Handler::operator()(const request::Release& /*request*/) {
  prepared(Slot::other).reset();
  pool_->release_spare();
  return {};
}

// The least of a few samples, or of fewer as soon as the variant has clearly lost.
double Handler::time_for_search(const Runner& runner, double first_run_us,
                                std::optional<double> best_us) {
  const TimingPolicy& policy = backend_of(device().info()).timing_policy();
  const auto loses_by = [&](double time_us, double margin) {
    return best_us && time_us > *best_us * (1 + margin);
  };
  // A first run has costs of its own, and the host may stall in it. Only a long one outweighs that.
  const bool is_long = first_run_us > 5 * policy.slow_run_us;
  if (is_long && loses_by(first_run_us, policy.first_run_margin)) return first_run_us;
  timer().begin(runner);
  double time_us = timer().sample(runner, first_run_us, policy.search_batch_us);
  const int samples = time_us > policy.slow_run_us ? 1 : policy.search_samples;
  for (int taken = 1; taken < samples && !loses_by(time_us, policy.contender_margin / taken);
       ++taken) {
    time_us = std::min(time_us, timer().sample(runner, time_us, policy.search_batch_us));
  }
  return time_us;
}

Reply Handler::operator()(const request::Measure& request) {
  Stopwatch stopwatch;
  const Runner runner = runner_for(request.runnable, true);
  const ProblemBuffers::Checked first = problem_buffers(Slot::tuned).check(runner, 0);
  Reply reply{.outcome = first.outcome, .seconds_checking = stopwatch.lap()};
  if (!reply.outcome.ok()) return reply;
  if (!timing_draws_.empty()) step_ = {OracleStep::Kind::timing_on_other_data};
  reply.time_us = time_for_search(runner, first.time_us, request.best_us);
  step_ = OracleStep{};
  reply.seconds_timing = stopwatch.lap();
  // A variant that is right once and then idle looks fast, and would make the honest ones lose.
  if (!request.best_us || reply.time_us < *request.best_us) {
    reply.outcome = problem_buffers(Slot::tuned).check(runner, 1).outcome;
    add_context(reply.outcome, "right at first, but not after its timed runs");
    reply.seconds_checking += stopwatch.lap();
  }
  return reply;
}

Reply Handler::operator()(const request::Check& request) {
  const Stopwatch stopwatch;
  const Runner runner = runner_for(request.runnable);
  Reply reply;
  for (int round = 0; round < request.most_rounds && reply.outcome.ok(); ++round) {
    if (round >= request.least_rounds && stopwatch.seconds() > request.seconds) break;
    const ProblemBuffers::Checked checked =
        prepared(request.runnable.slot)->results.check(runner, round);
    reply.outcome = checked.outcome;
    reply.worst_ulps = std::max(reply.worst_ulps, checked.worst_ulps);
    reply.worst_error = std::max(reply.worst_error, checked.worst_error);
  }
  return reply;
}

Reply Handler::operator()(const request::CheckOverread& request) {
  // A round whose guard zones are NaN, and whose scratch buffers hold what was left in them.
  return {.outcome = prepared(request.runnable.slot)
                         ->results.check(runner_for(request.runnable), 1, request.alignment)
                         .outcome};
}

Reply Handler::operator()(const request::CheckRaces& request) {
  return {.outcome = check_races(*context_, problem_buffers(request.runnable.slot), request)};
}

Reply Handler::operator()(const request::Sample& request) {
  const Runner runner = runner_for(request.runnable);
  timer().begin(runner);
  return {.time_us = timer().sample(runner, request.expected_us,
                                    backend_of(device().info()).timing_policy().final_batch_us),
          .l2_method = std::string(timer().method())};
}

Reply Handler::operator()(const request::Sustain& request) {
  const Runner runner = runner_for(request.runnable);
  const std::shared_ptr<Monitor> monitor =
      request.watches_power ? backend_of(device().info()).watch(device().info().uuid) : nullptr;
  Reply reply{.time_us = timer().sustain(runner, request.expected_us, request.seconds)};
  if (monitor) monitor->read_now();
  reply.at_power_limit = monitor && monitor->last_was_power_limit();
  return reply;
}

Reply Handler::operator()(const request::SetTimingData& request) {
  timer_.reset();
  timing_draws_ = request.draws;
  return {};
}

Reply Handler::operator()(const request::MeasureReferenceTimes& request) {
  return {.reference_times = measure_reference_times(*context_, timer().batching(), request)};
}

Reply Handler::operator()(const request::TimeReference& /*request*/) {
  ProblemBuffers& tuned = problem_buffers(Slot::tuned);
  std::vector<Address> inputs(tuned.buffers().size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    inputs[index] = tuned.initial(index).begin;
    if (timing_draws_.empty() || timing_draws_[index] == Draws{}) continue;
    inputs[index] = tuned.place(index, 0, std::nullopt);
    tuned.randomize(index, inputs[index], "", timing_draws_[index]);
  }
  reference_.time(device(), tuned.problem(), inputs, timer().copies());
  return {};
}

Reply Handler::operator()(const request::MeasureCeilings& request) {
  pool_->await_clearing();
  return {.ceilings = measure_ceilings(*context_, request)};
}

Reply Handler::operator()(const request::MeasureEnergy& request) {
  if (!meter_) meter_.emplace(device().info().uuid);
  return {.energy = measure_energy(*context_, *meter_, timer(), runner_for(request.runnable),
                                   request.expected_us)};
}

Reply Handler::operator()(const request::ReadCounters& request) {
  Reply reply{.worker_ends = true};
  try {
    reply.counters =
        read_counters(*context_, timer(), runner_for(request.runnable), request.expected_us);
  } catch (const Unavailable& error) {
    reply.outcome = {Status::cannot_launch, error.message()};
    reply.hint = error.hint();
  }
  return reply;
}

}  // namespace tuner
