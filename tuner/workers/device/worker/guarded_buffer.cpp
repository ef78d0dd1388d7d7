#include "tuner/workers/device/worker/guarded_buffer.hpp"

#include <algorithm>

namespace tuner {

void GuardedBuffer::lay_out(Device& device, MemoryPool& pool, std::size_t bytes,
                            checks::Word pattern, std::optional<std::size_t> end_alignment) {
  constexpr std::size_t widest_zone = 4 << 20;
  constexpr std::size_t word = sizeof(pattern);
  if (!memory_ || memory_->range().bytes < bytes + 2 * guard_bytes) {
    memory_.reset();
    memory_ = pool.allocate(bytes + 2 * guard_bytes);
  }
  const Range all = memory_->range();
  data_ = {end_alignment ? (all.end() - bytes) / *end_alignment * *end_alignment
                         : all.begin + guard_bytes,
           bytes};
  const std::size_t ahead = std::min<std::size_t>(data_.begin - all.begin, widest_zone);
  before_ = {data_.begin - ahead, ahead};
  const Address last_word = data_.end() / word * word;
  after_ = {data_.end(), std::min<Address>(all.end(), last_word + widest_zone) - data_.end()};
  pattern_ = pattern;
  const std::string_view period(reinterpret_cast<const char*>(&pattern), word / 2);
  device.fill(before_, period);
  Address next = after_.begin;
  for (; next % period.size() != 0; ++next)
    device.fill({next, 1}, period.substr(next % period.size(), 1));
  device.fill({next, after_.end() - next}, period);
}

checks::Word guard_pattern(std::size_t buffer, int round) {
  const checks::Word tag = 0x81 + 2 * (buffer % 63);
  const checks::Word half = (round % 2 == 0 ? 0x40f3c900 : 0xfffdfe00) | tag;
  return half << 32 | half;
}

}  // namespace tuner
