#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "tuner/launch/table.hpp"

namespace tuner {

// Some shapes: the bounds of each of a template's sizes.
using Region = std::vector<launch::SizeBounds>;

inline bool holds(const Region& region, std::span<const std::int64_t> sizes) {
  return std::ranges::equal(region, sizes, [](const launch::SizeBounds& bounds, std::int64_t size) {
    return bounds.holds(size);
  });
}

// The numbers that must not divide the size.
inline std::vector<std::int64_t> excluded_divisors(const launch::SizeBounds& bounds) {
  return {bounds.not_multiples.begin(), std::ranges::find(bounds.not_multiples, 0)};
}

namespace launch {
inline bool operator==(const SizeBounds& one, const SizeBounds& other) {
  return one.least == other.least && one.most == other.most && one.multiple == other.multiple &&
         one.not_multiples == other.not_multiples;
}
}  // namespace launch

}  // namespace tuner
