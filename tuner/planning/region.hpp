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

namespace launch {
inline bool operator==(const SizeBounds& one, const SizeBounds& other) {
  return one.least == other.least && one.most == other.most && one.multiple == other.multiple &&
         one.not_multiple == other.not_multiple;
}
}  // namespace launch

}  // namespace tuner
