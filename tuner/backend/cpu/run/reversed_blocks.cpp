#include "tuner/backend/cpu/run/reversed_blocks.hpp"

#include <chrono>

namespace tuner::cpu {

std::optional<std::uint64_t> ReversedBlocks::take_last() {
  const std::scoped_lock lock(mutex_);
  if (begin_ == end_) return std::nullopt;
  if (--end_ == begin_) emptied_.notify_one();
  return end_;
}

std::optional<std::uint64_t> ReversedBlocks::take_first_once_stalled() {
  constexpr std::chrono::milliseconds patience(20);
  std::unique_lock lock(mutex_);
  while (begin_ != end_) {
    if (stalled_end_ == end_) return begin_++;
    stalled_end_ = end_;
    emptied_.wait_for(lock, patience, [this] { return begin_ == end_; });
  }
  return std::nullopt;
}

}  // namespace tuner::cpu
