#include "search/automatic.hpp"

#include <algorithm>
#include <cmath>

namespace tuner::search {
namespace {

constexpr double tiny_space = 32;
constexpr double small_space = 128;
// A smaller gain may be noise.
constexpr double least_gain = 0.015;
// A space is due tries by the root of its size: 101 of 4,000 if its top is flat, and 171 if steep.
constexpr double tries_per_root_if_flat = 1.6;
constexpr double tries_per_root_if_steep = 2.7;
// How far the third best time lies behind the best.
constexpr double flat_gap = 0.03;
constexpr double steep_gap = 0.045;
constexpr std::size_t results_on_plateau = 8;
constexpr double fewest_tries = 40;
constexpr double most_tries = 500;
constexpr double patience_per_try = 0.3;
constexpr double tries_without_success = 100;

// From 0 to 1. The gaps between the best times so far suggest how large the next gain would be. The
// model's own chance of a gain is no guide: it is as sure of a wrong winner as of a right one.
double steepness(const std::vector<Observation>& leaders) {
  std::vector<double> times;
  times.reserve(leaders.size());
  for (const Observation& leader : leaders) times.push_back(*leader.outcome);
  // Configurations that run in the same way share one measurement, and count once.
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (times.size() < 3 && leaders.size() < History::leader_count) return 1;
  const double third = times[std::min<std::size_t>(2, times.size() - 1)];
  if (third <= (1 + flat_gap) * times.front()) return 0;
  return std::min(1.0, (third / times.front() - 1 - flat_gap) / (steep_gap - flat_gap));
}

}  // namespace

Automatic::Automatic(const Space& space, Settings settings)
    : model_(space, settings), settings_(std::move(settings)), size_(space.size()) {
  settings_.priors.clear();
}

std::optional<Point> Automatic::ask() {
  const bool winds_down = gains_are_unlikely() && !goes_on_regardless();
  std::optional<Point> point;
  if (winds_down) {
    point = model_.ask_to_confirm(least_gain);
  } else {
    point = is_on_plateau() ? model_.ask_to_explore() : model_.ask();
  }
  if (point) in_flight_.insert(*point);
  return point;
}

void Automatic::tell(const Point& point, Outcome outcome) {
  model_.tell(point, outcome);
  ++told_;
  const bool was_asked = in_flight_.erase(point) > 0;
  if (!outcome || (time_at_last_gain_ && *outcome > (1 - least_gain) * *time_at_last_gain_)) return;
  time_at_last_gain_ = outcome;
  // What an earlier search found is no sign of progress in this one.
  if (was_asked) told_at_last_gain_ = told_;
}

bool Automatic::has_at_most(double points) const { return size_.exact && size_.value <= points; }

bool Automatic::goes_on_regardless() const {
  if (settings_.caller_stops || has_at_most(tiny_space)) return true;
  if (settings_.budget && has_at_most(static_cast<double>(*settings_.budget))) return true;
  return settings_.rest_is_quick ? settings_.rest_is_quick() : has_at_most(small_space);
}

// More points there would only tie with the best, so a gain can only come from elsewhere.
bool Automatic::is_on_plateau() const {
  return told_ - told_at_last_gain_ >= results_on_plateau && steepness(model_.leaders()) == 0;
}

bool Automatic::gains_are_unlikely() const {
  const auto tried = static_cast<double>(told_ + in_flight_.size());
  if (!time_at_last_gain_) return tried >= tries_without_success;
  const double per_root =
      std::lerp(tries_per_root_if_flat, tries_per_root_if_steep, steepness(model_.leaders()));
  const double due = std::clamp(per_root * std::sqrt(size_.value), fewest_tries, most_tries);
  return tried >= due && tried - static_cast<double>(told_at_last_gain_) >= patience_per_try * due;
}

}  // namespace tuner::search
