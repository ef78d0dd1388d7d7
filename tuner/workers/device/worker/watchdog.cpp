#include "tuner/workers/device/worker/watchdog.hpp"

namespace tuner {

Watchdog::Watchdog(std::function<void(double)> give_up)
    : thread_([this, give_up = std::move(give_up)](const std::stop_token& stop) {
        // It polls, so that a Watch costs no system call.
        while (!stop.stop_requested()) {
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
          const std::scoped_lock lock(mutex_);
          if (Clock::now() > deadline_) give_up(limit_s_);
        }
      }) {}

Watchdog::Watch::Watch(Watchdog& watchdog, double limit_s, double allowance_s)
    : watchdog_(watchdog) {
  const std::chrono::duration<double> allowed(limit_s + allowance_s);
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.limit_s_ = limit_s;
  watchdog_.deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(allowed);
}

Watchdog::Watch::~Watch() {
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.deadline_ = Clock::time_point::max();
}

}  // namespace tuner
