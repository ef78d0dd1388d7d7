#pragma once

#include <optional>

#include "tuner/backend/device.hpp"
#include "tuner/workers/device/device_code/check_types.cuh"
#include "tuner/workers/device/worker/memory_pool.hpp"

namespace tuner {

constexpr std::size_t guard_bytes = 256 << 10;

// The memory that a variant is given for one buffer, with a zone of known bytes on each side.
class GuardedBuffer {
 public:
  // Makes room for `bytes`, and writes the guard zones. With `end_alignment`, the buffer goes as
  // close to the unmapped page after it as that alignment allows.
  void lay_out(Device& device, MemoryPool& pool, std::size_t bytes, checks::Word pattern,
               std::optional<std::size_t> end_alignment = std::nullopt);

  [[nodiscard]] const Range& data() const { return data_; }
  [[nodiscard]] const Range& before() const { return before_; }
  [[nodiscard]] const Range& after() const { return after_; }
  [[nodiscard]] checks::Word pattern() const { return pattern_; }

 private:
  MemoryPool::Lease memory_;
  Range data_;
  Range before_;
  Range after_;
  checks::Word pattern_ = 0;
};

// It differs between buffers, so that copying one's guard over another's shows. In even rounds it
// is a modest number in every type, which arithmetic changes; in odd ones it is NaN, which spreads.
checks::Word guard_pattern(std::size_t buffer, int round);

}  // namespace tuner
