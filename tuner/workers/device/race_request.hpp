#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tuner/backend/disturbance.hpp"

namespace tuner {

// One way to provoke the races or the stale state of a variant, from freshly loaded code.
struct RacePlan {
  // All stay within the template's domain. `high` and `low` draw from one end of each random range,
  // and `rotated` moves the other floating-point inputs along by one element.
  enum class OtherData { redrawn, high, low, rotated };

  // If it is set, there is one check, after an unchecked run on such data.
  std::optional<OtherData> other_data;
  // Else there is one under each of these. Delays are cut short where runs would take long.
  std::vector<Disturbance> rounds;
  std::size_t least_rounds = 1;
  double seconds = 0;  // No round beyond the least starts after so long.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(other_data, rounds, least_rounds, seconds);
  }
};

template <class Archive>
void serialize(Archive& archive, Disturbance& disturbance) {
  archive(disturbance.order, disturbance.shuffle, disturbance.delay_cycles,
          disturbance.shared_byte);
}

}  // namespace tuner
