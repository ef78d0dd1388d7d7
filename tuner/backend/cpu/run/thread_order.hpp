#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tuner/backend/cpu/run/block_sync.hpp"
#include "tuner/backend/disturbance.hpp"

namespace tuner::cpu {

// A ranking of a block's threads. Of those that can run, the first in it always does, so it gets as
// far ahead of the others as the kernel's barriers allow.
class ThreadOrder {
 public:
  // Shuffle 0 is the reverse of the usual order and 1 is the usual one. The rest differ by block.
  void reset(unsigned threads, const Disturbance& disturbance, std::uint64_t block);

  [[nodiscard]] unsigned thread_at(unsigned place) const { return threads_[place]; }
  // The first of all that `sync` has made ready.
  std::optional<unsigned> take_ready(BlockSync& sync);

 private:
  std::array<std::uint16_t, max_block_threads> threads_{};
  std::array<std::uint16_t, max_block_threads> places_{};
  std::array<std::uint64_t, max_block_threads / 64> ready_{};  // A bit for each place.
};

}  // namespace tuner::cpu
