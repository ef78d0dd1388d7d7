#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/point_set.hpp"
#include "search/strategy.hpp"

namespace tuner::search::test {

// The values `step`, 2 × `step` and so on.
inline Axis numbers(std::size_t count, int step = 1) {
  Axis axis;
  for (std::size_t i = 1; i <= count; ++i) {
    axis.labels.push_back(std::to_string(i * step));
    axis.numbers.push_back(static_cast<double>(i * step));
  }
  return axis;
}

inline std::vector<Axis> cube(std::size_t axes, std::size_t values) {
  return {axes, numbers(values)};
}

inline Constraint on_all(std::size_t axes, std::function<bool(const Point&)> holds) {
  Constraint constraint{std::vector<std::size_t>(axes), std::move(holds)};
  std::iota(constraint.axes.begin(), constraint.axes.end(), std::size_t{0});
  return constraint;
}

// From 0 to 1, and unrelated between points.
inline double jitter(const Point& point) { return Random(PointHash()(point)).unit(); }

using Timer = std::function<Outcome(const Point&)>;

struct TimingPolicy {
  std::size_t budget = 1'000'000;
  std::size_t in_flight = 1;
  double good_enough = 0;
};

struct Search {
  std::vector<Point> asked;
  Prior told;
  double best = HUGE_VAL;
};

// Keeps points in flight and tells them out of order, as a tuning run does.
inline Search drive(Strategy& strategy, const Timer& timer, TimingPolicy policy = {}) {
  Search search;
  Random order(1);
  std::vector<Point> in_flight;
  while (search.best > policy.good_enough) {
    while (in_flight.size() < policy.in_flight && search.asked.size() < policy.budget) {
      const auto point = strategy.ask();
      if (!point) break;
      in_flight.push_back(*point);
      search.asked.push_back(*point);
    }
    if (in_flight.empty()) break;
    const auto done = in_flight.begin() + order.below(std::min<std::size_t>(in_flight.size(), 4));
    const Outcome outcome = timer(*done);
    strategy.tell(*done, outcome);
    search.told.emplace_back(*done, outcome);
    search.best = std::min(search.best, outcome.value_or(HUGE_VAL));
    in_flight.erase(done);
  }
  return search;
}

inline void check_distinct_and_valid(const std::vector<Point>& points, const Space& space) {
  CHECK(PointSet(points.begin(), points.end()).size() == points.size());
  CHECK(std::ranges::all_of(points, [&](const Point& point) { return space.contains(point); }));
}

}  // namespace tuner::search::test
