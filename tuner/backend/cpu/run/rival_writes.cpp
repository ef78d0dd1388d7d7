#include "tuner/backend/cpu/run/rival_writes.hpp"

#include <algorithm>
#include <cstring>

namespace tuner::cpu {
namespace {

// Whole words are put back, so that a value is that of one warp or of the other.
constexpr std::size_t rival_word_bytes = 4;
constexpr std::size_t compared_at_once = 128;

}  // namespace

void RivalWrites::watch(std::vector<std::span<char>> parts) {
  parts_.resize(parts.size());
  for (std::size_t at = 0; at < parts.size(); ++at) parts_[at].memory = parts[at];
}

void RivalWrites::begin_interval() {
  warp_ = nobody;
  for (Part& part : parts_) {
    part.before.assign(part.memory.begin(), part.memory.end());
    part.writers.assign(part.memory.size(), nobody);
  }
}

void RivalWrites::enter(unsigned warp, bool are_ordered) {
  if (warp == warp_) return;
  leave(are_ordered);
  warp_ = static_cast<std::uint8_t>(warp);
}

void RivalWrites::leave(bool are_ordered) {
  if (warp_ == nobody) return;
  for (Part& part : parts_) {
    for (std::size_t begin = 0; begin < part.memory.size(); begin += compared_at_once) {
      const std::size_t end = std::min(begin + compared_at_once, part.memory.size());
      if (std::memcmp(&part.memory[begin], &part.before[begin], end - begin) == 0) continue;
      for (std::size_t word = begin; word < end; word += rival_word_bytes)
        settle_word(part, word, are_ordered);
    }
  }
  warp_ = nobody;
}

void RivalWrites::settle_word(Part& part, std::size_t begin, bool are_ordered) const {
  const std::size_t end = std::min(begin + rival_word_bytes, part.memory.size());
  bool has_rival = false;
  for (std::size_t at = begin; at < end; ++at) {
    if (part.memory[at] == part.before[at]) continue;
    if (part.writers[at] == nobody) part.writers[at] = warp_;
    has_rival = has_rival || part.writers[at] != warp_;
  }
  if (has_rival && !are_ordered) {
    std::memcpy(&part.memory[begin], &part.before[begin], end - begin);
  } else {
    std::memcpy(&part.before[begin], &part.memory[begin], end - begin);
  }
}

}  // namespace tuner::cpu
