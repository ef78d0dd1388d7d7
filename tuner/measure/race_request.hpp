#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tuner/device/disturbance.hpp"

namespace tuner {

// One way to provoke the races or the stale state of a variant, from freshly loaded code.
struct RacePlan {
  // If it is set, there is one check, after a run on other data of this kind.
  std::optional<int> other_data;
  // Or after a run with the floating-point inputs that are not random moved along by one element.
  bool rotated_data = false;
  // Else there is one under each of these. Delays are cut short where runs would take long.
  std::vector<Disturbance> rounds;
  std::size_t least_rounds = 1;
  double seconds = 0;  // No round beyond the least starts after so long.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(other_data, rotated_data, rounds, least_rounds, seconds);
  }
};

template <class Archive>
void serialize(Archive& archive, Disturbance& disturbance) {
  archive(disturbance.order, disturbance.shuffle, disturbance.delay_cycles,
          disturbance.shared_byte);
}

}  // namespace tuner
