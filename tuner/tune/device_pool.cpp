#include "tuner/tune/device_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/backend/backend.hpp"

namespace tuner {

void DeviceWorker::watch() {
  if (!address.monitor) address.monitor = backend_named(address.device).watch(address.uuid);
}

bool DeviceWorker::is_disturbed() const { return address.monitor && address.monitor->disturbed(); }

DevicePool::DevicePool(const DeviceGroup& group, EventLoop& loop, const Observer& observer)
    : loop_(loop), observer_(observer) {
  for (const DeviceGroup::DeviceAddress& address : group.addresses) {
    DeviceWorker& worker = workers_.emplace_back(address, loop);
    worker.client.on_failure(
        [this, &worker](const Unavailable& error) { return retire(worker, error.message()); });
    worker.client.on_waiting([this, &worker](std::string_view notice) {
      const std::string& name = worker.address.name;
      observer_.on_notice(fmt::format("{}{}{}", name, name.empty() ? "" : ": ", notice));
    });
  }
  lead_ = &workers_.front();
}

// Workers take long to die, so all start at once.
DevicePool::~DevicePool() {
  stop_watching();
  for (DeviceWorker& worker : workers_) worker.client.dismiss();
}

void DevicePool::disown() {
  stop_watching();
  for (DeviceWorker& worker : workers_) worker.client.disown();
}

// NVML does not answer while the driver tears a context down, so this comes first.
void DevicePool::stop_watching() {
  for (DeviceWorker& worker : workers_) worker.address.monitor.reset();
}

void DevicePool::open() {
  lead_may_fail_ = true;
  for (DeviceWorker& worker : workers_) {
    if (worker.state == DeviceWorker::State::retired) continue;
    worker.client.submit(request::Open{}, [this](const Reply& reply) {
      // As when another job has filled the card's memory: it must not become the lead.
      if (!reply.outcome.ok() && workers_.size() > 1)
        throw Unavailable("the device could not be set up: " + reply.outcome.message);
    });
  }
}

void DevicePool::await_lead() {
  loop_.run_until([this] {
    if (workers_.size() == 1) return true;
    const bool has_local = std::ranges::any_of(workers_, [](const DeviceWorker& each) {
      return each.state != DeviceWorker::State::retired && !each.address.host->is_remote();
    });
    const auto found = std::ranges::find_if(workers_, [&](const DeviceWorker& each) {
      return each.state != DeviceWorker::State::retired && each.client.pending() == 0 &&
             each.address.host->is_remote() != has_local;
    });
    if (found != workers_.end()) lead_ = &*found;
    return found != workers_.end();
  });
  lead_may_fail_ = false;
}

void DevicePool::forget_problem() {
  ++problem_number_;
  shares_problem_ = false;
  for (DeviceWorker& worker : workers_) {
    if (worker.state != DeviceWorker::State::retired)
      worker.state = DeviceWorker::State::unprepared;
  }
}

// A problem may hold gigabytes of file() data, and each copy on its way takes as much memory here.
void DevicePool::enlist() {
  constexpr std::size_t most_bytes_on_the_way = std::size_t{1} << 30;
  if (lead_->state == DeviceWorker::State::unprepared) lead_->state = DeviceWorker::State::ready;
  if (!shares_problem_) return;
  std::size_t on_the_way = std::ranges::count_if(workers_, [](const DeviceWorker& each) {
    return each.state == DeviceWorker::State::preparing && !each.address.host->is_silent();
  });
  for (DeviceWorker& worker : workers_) {
    if (worker.state != DeviceWorker::State::unprepared || worker.client.pending() != 0) continue;
    if (on_the_way++ * lead_->client.problem_bytes() > most_bytes_on_the_way) return;
    enlist(worker);
  }
}

void DevicePool::enlist(DeviceWorker& worker) {
  worker.state = DeviceWorker::State::preparing;
  worker.watch();
  worker.client.follow(
      lead_->client, [this, &worker, number = problem_number_](const Reply& reply) {
        if (number != problem_number_) return;
        worker.state = reply.outcome.ok() ? DeviceWorker::State::ready : DeviceWorker::State::unfit;
        if (reply.outcome.ok()) return;
        observer_.on_notice(fmt::format("{} is left out of this search: {}", worker.address.name,
                                        reply.outcome.message));
      });
}

bool DevicePool::retire(DeviceWorker& worker, std::string_view reason) {
  if (&worker == lead_) {
    const auto heir = std::ranges::find_if(workers_, [&](const DeviceWorker& each) {
      const bool is_fit = worker.state == DeviceWorker::State::ready
                              ? each.state == DeviceWorker::State::ready
                              : each.state != DeviceWorker::State::retired;
      return &each != &worker && is_fit;
    });
    if (!lead_may_fail_ || heir == workers_.end()) return false;
    lead_ = &*heir;
  }
  worker.state = DeviceWorker::State::retired;
  observer_.on_notice(fmt::format("{} is left out: {}", worker.address.name, reason));
  return true;
}

std::size_t DevicePool::restarts() const {
  std::size_t count = 0;
  for (const DeviceWorker& worker : workers_) count += worker.client.restarts();
  return count;
}

std::vector<Contribution> DevicePool::take_contributions() {
  std::vector<Contribution> contributions;
  for (DeviceWorker& worker : workers_) {
    const DeviceGroup::DeviceAddress& address = worker.address;
    contributions.push_back({address.rank, address.device, address.uuid,
                             std::exchange(worker.measured, 0),
                             std::exchange(worker.held_final, false)});
  }
  return contributions;
}

}  // namespace tuner
