#pragma once

#include <vector>

#include "search/gaussian_process.hpp"
#include "search/strategy.hpp"

namespace tuner::search {

// Describes a point by what tends to matter to a GPU: the magnitude of each value, its identity,
// whether it is a power of two or at an end of its axis, their product, and the caller's traits. It
// never looks at names.
class Encoder {
 public:
  using Traits = decltype(Settings::traits);

  // `space` must outlive this.
  Encoder(const Space& space, Traits traits);

  [[nodiscard]] Features encode(const Point& point) const;
  // The kernel to assume before anything is measured.
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }

 private:
  struct AxisFeature {
    std::size_t axis = 0;
    std::vector<float> values;
  };
  struct LogRange {
    double low = 0;
    double high = 0;
  };

  void add_axis(std::size_t index, const Axis& axis);
  void add_powers_of_two(std::size_t index, const Axis& axis);
  void add_feature(AxisFeature feature, float weight, float trend = 0);
  void add_bonus(AxisFeature feature, float bonus);
  void add_traits(const Space& space);
  [[nodiscard]] bool has_product() const { return size_axes_.size() > 1; }
  [[nodiscard]] std::vector<double> log_traits(const Point& point) const;

  const std::vector<Axis>& axes_;
  Traits traits_;
  std::vector<std::size_t> size_axes_;  // Those with several positive numbers.
  std::vector<AxisFeature> axis_features_;
  std::vector<AxisFeature> bonuses_;  // Each lowers the expected score.
  std::vector<LogRange> trait_ranges_;
  Kernel kernel_;
};

}  // namespace tuner::search
