#pragma once

#include <cstddef>
#include <cstdint>

namespace tuner::embedded {

// Two buffers of which at least one is written. The workspace counts as the one after the last.
struct Apart {
  std::size_t one;
  std::size_t other;
  bool in_place;  // They may start at the same address.

  [[nodiscard]] constexpr bool is_broken_by(std::uint64_t start, std::uint64_t bytes,
                                            std::uint64_t other_start,
                                            std::uint64_t other_bytes) const {
    // A difference that would be negative wraps to more than any length.
    return (other_start - start < bytes || start - other_start < other_bytes) && bytes != 0 &&
           other_bytes != 0 && !(in_place && start == other_start);
  }
};

}  // namespace tuner::embedded
