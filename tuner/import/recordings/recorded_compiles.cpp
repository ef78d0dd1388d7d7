#include "tuner/import/recordings/recorded_compiles.hpp"

#include <algorithm>

namespace tuner::formats {
namespace {

// A recording does not say how long measuring took, and no try is free.
constexpr double measuring_per_mean_compile = 0.2;

}  // namespace

RecordedCompiles::RecordedCompiles(const RecordedSpace& recorded, const Recording& times) {
  const auto& params = recorded.recording().params();
  for (std::size_t axis = 0; axis < params.size(); ++axis) {
    if (std::ranges::count(times.params(), params[axis].name, &Recording::Param::name) == 0) {
      launch_axes_.push_back(axis);
    }
  }
  for (const auto& [point, time_ms] : recorded.prior_from(times)) {
    if (time_ms && times_ms_.emplace(binary_of(point), *time_ms).second) mean_ms_ += *time_ms;
  }
  if (!empty()) mean_ms_ /= static_cast<double>(times_ms_.size());
}

search::Point RecordedCompiles::binary_of(search::Point point) const {
  for (const std::size_t axis : launch_axes_) point[axis] = 0;
  return point;
}

double RecordedCompiles::ms_to_compile(const search::Point& binary) const {
  if (compiled_.contains(binary)) return 0;
  const auto found = times_ms_.find(binary);
  return found != times_ms_.end() ? found->second : mean_ms_;
}

double RecordedCompiles::cost_of(const search::Point& point) const {
  return ms_to_compile(binary_of(point)) + measuring_per_mean_compile * mean_ms_;
}

void RecordedCompiles::compile(const search::Point& point) {
  search::Point binary = binary_of(point);
  total_ms_ += ms_to_compile(binary);
  compiled_.insert(std::move(binary));
}

}  // namespace tuner::formats
