#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "tuner/tune/tune.hpp"
#include "tuner/workers/device/device_client.hpp"
#include "tuner/workers/resources.hpp"

namespace tuner {

// One device of a group, at work.
struct DeviceWorker {
  enum class State {
    unprepared,
    preparing,
    ready,  // It holds the problem being tuned.
    unfit,  // For that problem.
    retired,
  };

  DeviceWorker(DeviceGroup::DeviceAddress place, EventLoop& loop)
      : address(std::move(place)), client(address.host, address.device, loop) {}

  // Starts the monitor, if it is a GPU of this machine.
  void watch();
  [[nodiscard]] bool is_disturbed() const;
  [[nodiscard]] bool takes_work() const {
    return state == State::ready && !address.host->is_silent();
  }

  DeviceGroup::DeviceAddress address;
  DeviceClient client;
  State state = State::unprepared;
  std::size_t measured = 0;
  bool held_final = false;
};

// The devices of a group. One of them, the lead, is first to get each problem, and holds the final.
// One that fails is left out, as long as another can take its place.
class DevicePool {
 public:
  DevicePool(const DeviceGroup& group, EventLoop& loop, const Observer& observer);
  ~DevicePool();
  DevicePool(const DevicePool&) = delete;
  DevicePool& operator=(const DevicePool&) = delete;

  // The first starts their contexts. The second waits until one can lead: this machine's, if any.
  void open();
  void await_lead();

  void forget_problem();
  // The lead holds a problem that the others should have too. They get it from later calls of
  // enlist().
  void share_problem() { shares_problem_ = true; }
  void enlist();
  // While the lead has nothing but measurements to do, it can fail like any other.
  void let_lead_fail(bool allowed) { lead_may_fail_ = allowed; }
  // False if it cannot be spared.
  bool retire(DeviceWorker& worker, std::string_view reason);
  void make_lead(DeviceWorker& worker) { lead_ = &worker; }

  // Kills the workers for good, in a process that is about to exit.
  void disown();

  DeviceWorker& lead() { return *lead_; }
  std::deque<DeviceWorker>& all() { return workers_; }
  [[nodiscard]] std::size_t restarts() const;
  // Since the last call.
  std::vector<Contribution> take_contributions();

 private:
  void enlist(DeviceWorker& worker);
  void stop_watching();

  EventLoop& loop_;
  const Observer& observer_;
  std::deque<DeviceWorker> workers_;
  DeviceWorker* lead_ = nullptr;
  std::size_t problem_number_ = 0;
  bool shares_problem_ = false;
  bool lead_may_fail_ = false;
};

}  // namespace tuner
