#pragma once

#include <cstdint>
#include <string>

namespace tuner {

// Part of what a disturbance is called, if that is among its causes.
inline constexpr const char* power_limit_words = "at its power limit";

// Watches one GPU for what makes times untrustworthy: throttling, and other processes.
class Monitor {
 public:
  virtual ~Monitor() = default;

  // The number of readings so far that found a disturbance.
  [[nodiscard]] virtual std::uint64_t disturbances() const = 0;
  // Whether the latest one did.
  [[nodiscard]] virtual bool disturbed() const = 0;
  // What the last of them found: "the GPU was throttled (too hot)".
  [[nodiscard]] virtual std::string last_disturbance() const = 0;
  [[nodiscard]] bool last_was_power_limit() const {
    return last_disturbance().find(power_limit_words) != std::string::npos;
  }
  // Returns with the newest reading that can be had.
  virtual void read_now() = 0;
};

}  // namespace tuner
