#pragma once

#include <cmath>
#include <map>
#include <string>
#include <string_view>

#include "tuner/language/literal.hpp"

namespace tuner {

struct Metric {
  double value = 0;  // The median of the samples.
  double noise = 0;  // Their relative standard deviation, estimated from the median deviation.
  int samples = 0;

  [[nodiscard]] bool ties_with(const Metric& other) const {
    return std::abs(value - other.value) <= (noise * value) + (other.noise * other.value);
  }
};

// The names of metrics, which are those of the JSON. Each is of one run.
namespace metric {
inline constexpr const char* time = "time_us";
inline constexpr const char* energy = "energy_j";
inline constexpr const char* power = "power_w";
}  // namespace metric

// The metric whose least value wins.
enum class Objective { time, energy };

constexpr const char* metric_of(Objective objective) {
  return objective == Objective::energy ? metric::energy : metric::time;
}

// What the final found out about a configuration.
struct Measurement {
  Configuration configuration;
  std::map<std::string, Metric> metrics;

  [[nodiscard]] const Metric& operator[](const std::string& name) const { return metrics.at(name); }
};

}  // namespace tuner
