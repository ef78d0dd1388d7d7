#pragma once

#include <vector>

#include "search/random.hpp"
#include "search/strategy.hpp"

namespace tuner::search {

struct Observation {
  Point point;
  Outcome outcome;
};

// The outcomes that a model may learn from. Past a few thousand it forgets some of the slow ones.
class History {
 public:
  static constexpr std::size_t leader_count = 8;

  void add(Observation observation, Random& random);

  // How many were ever added.
  [[nodiscard]] std::size_t total() const { return total_; }
  // The few fastest points, the fastest first.
  [[nodiscard]] const std::vector<Observation>& leaders() const { return leaders_; }
  // At most `count`: the fastest for one half, and a random choice of the rest for the other.
  [[nodiscard]] std::vector<Observation> select(std::size_t count, Random& random) const;

 private:
  std::size_t total_ = 0;
  std::vector<Observation> kept_;
  std::vector<Observation> leaders_;
};

}  // namespace tuner::search
