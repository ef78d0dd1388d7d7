#include "tuner/measure/worker/memory_pool.hpp"

#include <algorithm>

namespace tuner {

MemoryPool::Lease MemoryPool::allocate(std::size_t least_bytes) {
  constexpr std::size_t gpu_page = 2 << 20;
  const auto bytes_of = [](const std::unique_ptr<Memory>& memory) { return memory->range().bytes; };
  std::ranges::sort(spare_, {}, bytes_of);
  const auto fit = std::ranges::lower_bound(spare_, least_bytes, {}, bytes_of);
  if (fit != spare_.end() && bytes_of(*fit) <= least_bytes + (least_bytes / 8) + gpu_page) {
    Lease lease(fit->release(), {this});
    spare_.erase(fit);
    return lease;
  }
  std::erase_if(spare_, [&](const auto& memory) { return bytes_of(memory) > gpu_page; });
  return {device_.allocate(least_bytes).release(), {this}};
}

std::size_t MemoryPool::free_bytes() const {
  std::size_t bytes = device_.free_bytes();
  for (const std::unique_ptr<Memory>& memory : spare_) bytes += memory->range().bytes;
  return bytes;
}

}  // namespace tuner
