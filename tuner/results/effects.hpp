#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "tuner/language/template.hpp"
#include "tuner/planning/device_info.hpp"

namespace tuner {

struct Evaluation;

// What the measurements show of one param. A search does not sample evenly, so values are compared
// only between configurations that differ in nothing else, and in the fastest such pair.
struct ParamEffect {
  struct Value {
    Literal value;
    std::optional<double> best_us;  // Of any configuration with it; empty if all failed.
    // The time with it over the time with the winner's value; empty if there is no such pair.
    std::optional<double> slowdown;
  };
  enum class Edge { none, lowest, highest };

  std::size_t param = 0;
  std::vector<Value> values;       // Those tried; numbers in rising order.
  std::optional<double> slowdown;  // The largest, among the values that are not the winner's.
  std::optional<bool> matters;     // Empty if the measurements do not tell.
  // Whether the winner's value is the last that was tried, and clearly beat the one next to it.
  Edge edge = Edge::none;
};

// For each param that was tried with several values, the strongest first.
std::vector<ParamEffect> effects_of(const Template& kt, const DeviceInfo& device,
                                    double least_slowdown,
                                    const std::deque<Evaluation>& evaluations,
                                    const Configuration& winner);

}  // namespace tuner
