#include "tuner/backend/undisturbed.hpp"

#include <fmt/core.h>

namespace tuner {

std::string time_undisturbed(Monitor& monitor, const std::function<void(bool rests)>& time,
                             const std::function<void()>& pause) {
  constexpr int most_attempts = 3;
  // A reading of the power limit outlasts the work that caused it.
  if (monitor.disturbed() && monitor.last_was_power_limit()) pause();
  for (int attempt = 1;; ++attempt) {
    const std::uint64_t disturbances = monitor.disturbances();
    // The variants themselves may be what drives the card to its power limit.
    const bool rests = monitor.last_was_power_limit();
    time(rests);
    monitor.read_now();
    if (monitor.disturbances() == disturbances) return {};
    const std::string cause = monitor.last_disturbance();
    // A card that is capped even so will be next time too.
    if (rests && cause.ends_with(fmt::format("({})", power_limit_words)))
      return cause + " during the final, even with rests, so the times may be too long";
    if (attempt == most_attempts)
      return cause + " during each of three tries at the final, so the times may be too long";
    pause();
  }
}

}  // namespace tuner
