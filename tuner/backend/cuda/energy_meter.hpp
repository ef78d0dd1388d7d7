#pragma once

#include <optional>
#include <string>

namespace tuner {

// NVML's counter of the energy that a whole card has drawn. It moves in steps, some tens of
// milliseconds apart.
class EnergyMeter {
 public:
  // Throws Unavailable, saying why it cannot be read.
  explicit EnergyMeter(const std::string& uuid);

  [[nodiscard]] std::optional<double> joules() const;

 private:
  using Read = int(void*, unsigned long long*);

  void* gpu_ = nullptr;
  Read* read_ = nullptr;
};

}  // namespace tuner
