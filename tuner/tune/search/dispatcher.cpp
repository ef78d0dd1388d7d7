#include "tuner/tune/search/dispatcher.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tuner {
namespace {

constexpr std::size_t most_copies = 3;  // A variant that hangs must not hold up every worker.
constexpr std::size_t most_failures = 3;

}  // namespace

Dispatcher::Dispatcher(DevicePool& workers, EventLoop& loop, Callback on_measured)
    : workers_(workers), loop_(loop), on_measured_(std::move(on_measured)) {
  for (DeviceWorker& worker : workers.all()) lanes_.push_back({&worker});
}

double Dispatcher::patience_s() const { return std::max(3 * usual_s_, 0.1); }

Dispatcher::Lane* Dispatcher::lane_for(const Job* job, std::size_t depth) {
  const auto cost = [&](const Lane& lane) {
    const bool has_failed = job != nullptr && job->failed_on == &lane;
    return std::tuple(has_failed, lane.jobs.size(), lane.overtaken);
  };
  Lane* best = nullptr;
  for (Lane& lane : lanes_) {
    const bool is_open = settled_ ? lane.worker == &workers_.lead() : lane.worker->takes_work();
    if (is_open && lane.jobs.size() < depth && (best == nullptr || cost(lane) < cost(*best)))
      best = &lane;
  }
  return best;
}

bool Dispatcher::has_room() {
  if (workers_.lead().state == DeviceWorker::State::unprepared) workers_.enlist();
  return waiting_.empty() && lane_for(nullptr, queue_depth) != nullptr;
}

void Dispatcher::submit(std::string digest, request::Measure measure) {
  workers_.let_lead_fail(!settled_);
  ++pending_;
  give(std::make_shared<Job>(Job{std::move(digest), std::move(measure)}),
       *lane_for(nullptr, queue_depth));
}

void Dispatcher::give(const std::shared_ptr<Job>& job, Lane& lane) {
  job->lanes.push_back(&lane);
  job->since_given = {};
  lane.jobs.push_back(job);
  lane.worker->client.submit(job->request,
                             [this, &lane](Reply reply) { receive(lane, std::move(reply)); });
}

std::shared_ptr<Dispatcher::Job> Dispatcher::take_first(Lane& lane) {
  std::shared_ptr<Job> job = std::move(lane.jobs.front());
  lane.jobs.pop_front();
  std::erase(job->lanes, &lane);
  return job;
}

void Dispatcher::receive(Lane& lane, Reply reply) {
  Lane& first = *lane.jobs.front()->lanes.front();
  const std::shared_ptr<Job> job = take_first(lane);
  if (job->answered) return;
  if (!reply.outcome.blames_machine) {
    if (job->failed_on != nullptr) ++job->failed_on->failures;
    lane.failures = 0;
  } else if (job->failed_on == nullptr && devices_ > 1 && !settled_) {
    job->failed_on = &lane;
    if (job->lanes.empty()) waiting_.push_back(job);
    return;
  }
  if (&first != &lane) ++first.overtaken;
  usual_s_ += (reply.seconds_checking + reply.seconds_timing - usual_s_) / (usual_s_ == 0 ? 1 : 8);
  job->answered = true;
  --pending_;
  on_measured_({job->digest, std::move(reply), lane.worker});
}

void Dispatcher::back_up() {
  if (lanes_.size() == 1) return;
  if (settled_ || lane_for(nullptr, 1) == nullptr) return;
  const auto is_silent = [](const Lane* lane) { return lane->worker->address.host->is_silent(); };
  for (Lane& lane : lanes_) {
    // The last in a queue is the furthest from its answer.
    for (std::size_t place = lane.jobs.size(); place-- > 0;) {
      const std::shared_ptr<Job> job = lane.jobs[place];
      const std::size_t copies = job->lanes.size();
      const bool is_late =
          copies < most_copies && job->since_given.seconds() > patience_s() * copies * copies;
      if (job->answered || !(is_late || std::ranges::all_of(job->lanes, is_silent))) continue;
      Lane* idle = lane_for(job.get(), 1);
      if (idle == nullptr) return;
      if (idle != job->failed_on) give(job, *idle);
    }
  }
}

void Dispatcher::look_after_workers() {
  devices_ = 0;
  for (Lane& lane : lanes_) {
    DeviceWorker& worker = *lane.worker;
    if (lane.failures >= most_failures && worker.state == DeviceWorker::State::ready &&
        workers_.retire(worker, "it keeps failing at variants that run on other devices")) {
      worker.client.cancel();
    }
    while (worker.state == DeviceWorker::State::retired && !lane.jobs.empty()) {
      std::shared_ptr<Job> job = take_first(lane);
      if (!job->answered && job->lanes.empty()) waiting_.push_back(std::move(job));
    }
    if (worker.takes_work()) ++devices_;
  }
  devices_ = std::max<std::size_t>(devices_, 1);
}

void Dispatcher::advance() {
  if (!settled_) workers_.enlist();
  look_after_workers();
  // These may join a full queue: the one with room is likely to be the one that failed.
  while (!waiting_.empty()) {
    Lane* lane = lane_for(waiting_.front().get(), 2 * queue_depth);
    if (lane == nullptr) break;
    give(waiting_.front(), *lane);
    waiting_.pop_front();
  }
}

// A worker may still be at work on what another has answered.
void Dispatcher::await_all() {
  settled_ = true;
  const Stopwatch waited;
  const auto is_busy = [](const Lane& lane) {
    return lane.worker->state == DeviceWorker::State::ready && !lane.jobs.empty();
  };
  loop_.run_until(
      [&] { return std::ranges::none_of(lanes_, is_busy) || waited.seconds() > patience_s(); });
  const auto merit = [&](const Lane& lane) {
    const DeviceWorker& worker = *lane.worker;
    return std::tuple(worker.state == DeviceWorker::State::ready, worker.takes_work(),
                      lane.jobs.empty(), !worker.is_disturbed(), !worker.address.host->is_remote(),
                      lane.overtaken == 0, &worker == &workers_.lead());
  };
  if (workers_.lead().state == DeviceWorker::State::ready)
    workers_.make_lead(*std::ranges::max_element(lanes_, {}, merit)->worker);
  for (Lane& lane : lanes_) {
    if (!std::exchange(lane.jobs, {}).empty()) lane.worker->client.cancel();
  }
  if (workers_.lead().state == DeviceWorker::State::ready) workers_.let_lead_fail(false);
}

}  // namespace tuner
