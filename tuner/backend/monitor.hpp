#pragma once

#include <cstdint>
#include <string>

namespace tuner {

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
  // Returns with the newest reading that can be had.
  virtual void read_now() = 0;
};

}  // namespace tuner
