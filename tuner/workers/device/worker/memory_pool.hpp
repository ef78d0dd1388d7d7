#pragma once

#include <memory>
#include <vector>

#include "tuner/backend/device.hpp"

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
  void release_spare() { release_above(0); }
  // A GPU's driver clears freed memory in the background, which slows down whatever is being timed.
  void await_clearing();

 private:
  void release_above(std::size_t bytes);
  double probe_us();

  Device& device_;
  std::vector<std::unique_ptr<Memory>> spare_;
  std::size_t released_bytes_ = 0;  // Since the last wait.
  std::unique_ptr<Memory> probe_;   // Written to see how much bandwidth there is.
  double quiet_us_ = 0;             // What that took before any memory was released.
};

inline Address start_of(const MemoryPool::Lease& memory) {
  return memory ? memory->range().begin : 0;
}

}  // namespace tuner
