#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

namespace tuner {

// Hung work cannot be stopped from inside the process, so when time is up the process must end.
class Watchdog {
 public:
  // `give_up` is told the limit that was exceeded, on another thread. It must not return.
  explicit Watchdog(std::function<void(double)> give_up);

  // Watches for as long as it lives.
  class Watch {
   public:
    Watch(Watchdog& watchdog, double limit_s, double allowance_s = 0);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

   private:
    Watchdog& watchdog_;
  };

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  Clock::time_point deadline_ = Clock::time_point::max();
  double limit_s_ = 0;
  std::jthread thread_;
};

}  // namespace tuner
