#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <string_view>

#include "tuner/language/literal.hpp"
#include "tuner/support/error.hpp"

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
inline constexpr const char* sustained = "sustained_us";  // After seconds of running.
}  // namespace metric

// The metric whose least value wins.
enum class Objective { time, energy, sustained };

constexpr const char* metric_of(Objective objective) {
  return std::array{metric::time, metric::energy, metric::sustained}[static_cast<int>(objective)];
}

inline constexpr std::array<std::string_view, 3> objective_names = {"time", "energy", "sustained"};

constexpr std::string_view name_of(Objective objective) {
  return objective_names[static_cast<int>(objective)];
}

inline Objective objective_named(std::string_view name) {
  const std::size_t at = std::ranges::find(objective_names, name) - objective_names.begin();
  if (at == objective_names.size()) {
    throw InputError("unknown objective '" + std::string(name) + "'",
                     "choose time, sustained or energy");
  }
  return static_cast<Objective>(at);
}

// What the final found out about a configuration.
struct Measurement {
  Configuration configuration;
  std::map<std::string, Metric> metrics;

  [[nodiscard]] const Metric& operator[](const std::string& name) const { return metrics.at(name); }
};

}  // namespace tuner
