#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tuner/support/stopwatch.hpp"
#include "tuner/tune/device_pool.hpp"

namespace tuner {

// Deals the measurements of one search out to the workers, a few ahead for each. What one is slow
// with, or fails at through no fault of the variant, goes to another as well; the first answer
// counts.
class Dispatcher {
 public:
  struct Measured {
    std::string digest;
    Reply reply;
    DeviceWorker* worker = nullptr;
  };

  using Callback = std::function<void(const Measured&)>;

  // `on_measured` is called while the event loop runs, once for each submit().
  Dispatcher(DevicePool& workers, EventLoop& loop, Callback on_measured);

  // Call these only once the lead holds the problem.
  [[nodiscard]] bool has_room();
  void submit(std::string digest, request::Measure measure);
  // Lets idle workers take over what is late. For when there is nothing new to give them.
  void back_up();
  // After each step of the event loop.
  void advance();
  // Once all is measured: leaves an idle lead, which alone gets any further work.
  void await_all();

  [[nodiscard]] std::size_t pending() const { return pending_; }
  // How many workers are at work, and how many measurements keep them busy.
  [[nodiscard]] std::size_t devices() const { return devices_; }
  [[nodiscard]] std::size_t capacity() const { return devices_ * queue_depth; }
  [[nodiscard]] double usual_s() const { return usual_s_; }  // For one measurement, of late.

 private:
  static constexpr std::size_t queue_depth = 3;

  struct Lane;
  struct Job {
    std::string digest;
    Request request;
    std::vector<Lane*> lanes;  // Where it is queued.
    Lane* failed_on = nullptr;
    Stopwatch since_given;
    bool answered = false;
  };
  struct Lane {
    DeviceWorker* worker = nullptr;
    std::deque<std::shared_ptr<Job>> jobs;
    std::size_t overtaken = 0;  // How often another answered its job first.
    std::size_t failures = 0;   // In a row, at what another then managed.
  };

  // The one with the least to do, if that is less than `depth`.
  Lane* lane_for(const Job* job, std::size_t depth);
  void give(const std::shared_ptr<Job>& job, Lane& lane);
  void receive(Lane& lane, Reply reply);
  std::shared_ptr<Job> take_first(Lane& lane);
  void look_after_workers();
  [[nodiscard]] double patience_s() const;

  DevicePool& workers_;
  EventLoop& loop_;
  Callback on_measured_;
  std::vector<Lane> lanes_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::size_t pending_ = 0;
  std::size_t devices_ = 1;
  double usual_s_ = 0;
  bool settled_ = false;
};

}  // namespace tuner
