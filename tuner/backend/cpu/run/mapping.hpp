#pragma once

#include <cstddef>

#include "tuner/backend/device.hpp"

namespace tuner::cpu {

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

// A range of addresses of the process's own. Throws std::bad_alloc.
class Mapping {
 public:
  // `protection` is that of mmap().
  Mapping(std::size_t bytes, int protection);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  [[nodiscard]] char* begin() const { return begin_; }
  [[nodiscard]] char* end() const { return begin_ + bytes_; }

 private:
  char* begin_;
  std::size_t bytes_;
};

// Memory between two gaps, as wide as the address space allows. Throws std::bad_alloc.
std::unique_ptr<Memory> allocate_between_gaps(std::size_t least_bytes);

}  // namespace tuner::cpu
