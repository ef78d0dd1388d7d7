#pragma once

#include <vector>

#include "search/history.hpp"
#include "search/shortlist.hpp"

namespace tuner::search {

// A Gaussian process over outcomes and points in flight, with the candidates that it rates.
class Surrogate {
 public:
  Surrogate(Kernel kernel, std::size_t point_capacity, std::size_t candidate_capacity);
  Surrogate(const Surrogate&) = delete;
  Surrogate& operator=(const Surrogate&) = delete;

  [[nodiscard]] bool is_full() const { return process_.size() == process_.capacity(); }

  // Takes `point` as in flight, which makes its surroundings less attractive. There must be room.
  void expect(const Point& point, Features features);
  // False if the point is not in flight.
  bool settle(const Point& point, Outcome outcome);

  // Multiplies the uncertainty that candidates are rated with, from now on.
  void widen(float factor);
  // With the ratings brought up to date.
  Shortlist& candidates();

 private:
  GaussianProcess process_;
  Shortlist shortlist_;
  PointMap<std::size_t> rows_in_flight_;
  std::vector<std::size_t> settled_rows_;
  std::vector<Outcome> outcomes_;  // One for each settled row.
  float widening_ = 1;
  bool ratings_stale_ = true;
};

}  // namespace tuner::search
