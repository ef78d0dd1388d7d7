#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tuner::cpu {

// Warps take turns here, so a plain `++` on shared memory never loses a count, as it does on a GPU.
// Of two warps that change the same bytes with nothing to order them, either may write last. This
// lets the one that ran first do so.
class RivalWrites {
 public:
  // With no parts, it does nothing.
  void watch(std::vector<std::span<char>> parts);

  // At the start of a block, and once all its threads have reached a barrier.
  void begin_interval();
  // Before a thread goes on. `are_ordered`: an atomic, a fence or a pause came in this interval.
  void enter(unsigned warp, bool are_ordered);
  void leave(bool are_ordered);

 private:
  static constexpr std::uint8_t nobody = 0xff;

  struct Part {
    std::span<char> memory;
    std::vector<char> before;           // When the running warp began its turn.
    std::vector<std::uint8_t> writers;  // For each byte, the first warp to change it.
  };

  void settle_word(Part& part, std::size_t begin, bool are_ordered) const;

  std::vector<Part> parts_;
  std::uint8_t warp_ = nobody;
};

}  // namespace tuner::cpu
