#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace tuner {

// The sizes that a configuration was checked over. Each list has an entry for each of the
// template's.
struct SizeRange {
  using Sizes = std::vector<std::int64_t>;

  Sizes least;
  // The largest problems that passed. There are several, since all sizes at their own largest would
  // make a problem far larger than any that was checked.
  std::vector<Sizes> most;

  [[nodiscard]] bool contains(const Sizes& sizes) const {
    const auto is_within = [&](const Sizes& limit) {
      return std::ranges::equal(sizes, limit, std::less_equal());
    };
    return std::ranges::equal(least, sizes, std::less_equal()) &&
           std::ranges::any_of(most, is_within);
  }
};

}  // namespace tuner
