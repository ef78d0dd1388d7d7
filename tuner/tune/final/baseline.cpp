#include "tuner/tune/final/baseline.hpp"

#include "tuner/language/key.hpp"

namespace tuner {

BaselineRun::BaselineRun(const Job& job, DeviceSession& session, Evaluator& evaluator)
    : result_{job.kt.given_reference ? job.kt.given_reference->name
                                     : job.kt.baseline.front().kernel.text,
              baseline_key(job.kt)} {
  if (job.kt.given_reference) {
    time_reference(session.client());
    return;
  }
  Evaluator::Readied readied = evaluator.ready_baseline();
  if (const auto* outcome = std::get_if<Outcome>(&readied)) {
    give_up(*outcome);
    return;
  }
  runnable_ = std::move(std::get<Runnable>(readied));
  Reply reply = session.client().call(request::Check{*runnable_, 2, 2});
  // A library may round more coarsely than the template allows, and still be worth comparing with.
  if (reply.outcome.status == Status::wrong || reply.outcome.status == Status::over_limit)
    result_.failure = std::exchange(reply.outcome, {}).message;
  if (reply.outcome.ok())
    reply = session.client().call(request::Sample{*runnable_, session.policy().final_batch_us});
  result_.metrics[metric::time].value = reply.time_us;
  if (!reply.outcome.ok()) give_up(reply.outcome);
}

void BaselineRun::time_reference(DeviceClient& client) {
  const auto [failure, times_us] = client.time_reference();
  if (times_us.empty()) {
    give_up({Status::cannot_launch, failure.empty() ? "it gave no times" : failure});
  } else {
    result_.metrics[metric::time] = summarize(times_us);
  }
}

void BaselineRun::give_up(const Outcome& outcome) {
  if (outcome.blames_machine) result_.key = "to be tried again";
  runnable_.reset();
  result_.metrics.clear();
  result_.failure = outcome.message.substr(0, outcome.message.find('\n'));
}

std::optional<TimedVariant> BaselineRun::to_time() const {
  if (!runnable_) return std::nullopt;
  const Metric& timing = result_.metrics.at(metric::time);
  return TimedVariant{
      .runnable = &*runnable_, .expected_us = timing.value, .timing = timing, .competes = false};
}

bool BaselineRun::record(const TimedVariant& timed) {
  result_.metrics = timed.other_metrics;
  result_.metrics[metric::time] = timed.timing;
  if (!timed.outcome.ok()) give_up(timed.outcome);
  return timed.outcome.ok();
}

}  // namespace tuner
