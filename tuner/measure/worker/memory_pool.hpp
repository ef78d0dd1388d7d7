#pragma once

#include <memory>
#include <vector>

#include "tuner/device/device.hpp"

namespace tuner {

// Hands the memory of one problem on to the next, since mapping it takes longer than a small check.
class MemoryPool {
 public:
  struct Return {
    MemoryPool* pool;
    void operator()(Memory* memory) const { pool->spare_.emplace_back(memory); }
  };
  using Lease = std::unique_ptr<Memory, Return>;

  explicit MemoryPool(Device& device) : device_(device) {}

  Lease allocate(std::size_t least_bytes);
  [[nodiscard]] std::size_t free_bytes() const;
  void release_spare() { spare_.clear(); }

 private:
  Device& device_;
  std::vector<std::unique_ptr<Memory>> spare_;
};

inline Address start_of(const MemoryPool::Lease& memory) {
  return memory ? memory->range().begin : 0;
}

}  // namespace tuner
