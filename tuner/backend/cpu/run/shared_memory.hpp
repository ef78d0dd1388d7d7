#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "tuner/backend/cpu/emulation/abi.cuh"
#include "tuner/backend/cpu/run/loaded_module.hpp"

namespace tuner::cpu {

// One host thread's shared memory during a launch. Each block finds garbage in it. An access far
// past a part faults at once; a write just past it is found after the block.
class SharedMemory {
 public:
  SharedMemory(const Kernel& kernel, std::size_t dynamic_bytes);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  [[nodiscard]] std::vector<std::span<char>> parts() const;
  void begin_block() const;
  void end_block(const tuner_cpu::Triple& block) const;

 private:
  struct Part {
    char* begin;
    std::size_t bytes;
    std::size_t padding;
    const char* name;
  };

  // The bytes up to `limit` are free for its padding and its guard.
  void add_part(char* begin, std::size_t bytes, char* limit, const char* name);
  // Gives the first byte that is guarded, or `end`.
  const char* guard_pages_within(const char* begin, const char* end);

  std::optional<std::uint8_t> chosen_byte_;
  std::vector<Part> parts_;
  std::vector<Range> guards_;
};

}  // namespace tuner::cpu
