#pragma once

#include <vector>

#include "tuner/import/recordings/recorded_space.hpp"

namespace tuner::formats {

// The compiles of one replay. Their times come from a second recording, and a param that this lacks
// only affects the launch: configurations that differ in nothing else share a binary.
class RecordedCompiles {
 public:
  RecordedCompiles(const RecordedSpace& recorded, const Recording& times);

  // Whether no row with a time matches the space.
  [[nodiscard]] bool empty() const { return times_ms_.empty(); }
  // For search::Settings::cost.
  [[nodiscard]] double cost_of(const search::Point& point) const;
  void compile(const search::Point& point);
  [[nodiscard]] double total_ms() const { return total_ms_; }

 private:
  [[nodiscard]] search::Point binary_of(search::Point point) const;
  [[nodiscard]] double ms_to_compile(const search::Point& binary) const;

  std::vector<std::size_t> launch_axes_;
  search::PointMap<double> times_ms_;  // Of each binary.
  double mean_ms_ = 0;                 // Stands in for a time that is missing.
  search::PointSet compiled_;
  double total_ms_ = 0;
};

}  // namespace tuner::formats
