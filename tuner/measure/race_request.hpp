#pragma once

#include <string>

namespace tuner {

// How to provoke the races and stale state of one variant.
struct RacePlan {
  int least_rounds = 1;
  int most_rounds = 1;
  double seconds = 0;  // No round beyond the least starts after so long.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(least_rounds, most_rounds, seconds);
  }
};

}  // namespace tuner
