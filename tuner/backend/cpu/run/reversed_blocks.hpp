#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>

namespace tuner::cpu {

// Hands a grid's blocks out from the last to the first. A block may wait for an earlier one, so one
// spare host thread takes them from the first whenever the others have stopped coming.
class ReversedBlocks {
 public:
  explicit ReversedBlocks(std::uint64_t blocks) : end_(blocks) {}

  // Both are empty when no block is left.
  std::optional<std::uint64_t> take_last();
  std::optional<std::uint64_t> take_first_once_stalled();

 private:
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::uint64_t begin_ = 0;
  std::uint64_t end_;
  std::optional<std::uint64_t> stalled_end_;
};

}  // namespace tuner::cpu
