#include "tuner/workers/device/worker/memory_pool.hpp"

#include <algorithm>
#include <utility>

#include "tuner/backend/backend.hpp"
#include "tuner/support/stopwatch.hpp"

namespace tuner {
namespace {

// Less is cleared before a batch of runs is under way.
constexpr std::size_t least_awaited_bytes = 256 << 20;

std::size_t bytes_of(const std::unique_ptr<Memory>& memory) { return memory->range().bytes; }

}  // namespace

MemoryPool::Lease MemoryPool::allocate(std::size_t least_bytes) {
  constexpr std::size_t gpu_page = 2 << 20;
  std::ranges::sort(spare_, {}, bytes_of);
  const auto fit = std::ranges::lower_bound(spare_, least_bytes, {}, bytes_of);
  if (fit != spare_.end() && bytes_of(*fit) <= least_bytes + (least_bytes / 8) + gpu_page) {
    Lease lease(fit->release(), {this});
    spare_.erase(fit);
    return lease;
  }
  release_above(gpu_page);
  return {device_.allocate(least_bytes).release(), {this}};
}

void MemoryPool::release_above(std::size_t bytes) {
  const auto goes = [&](const std::unique_ptr<Memory>& memory) { return bytes_of(memory) > bytes; };
  for (const std::unique_ptr<Memory>& memory : spare_)
    released_bytes_ += goes(memory) ? bytes_of(memory) : 0;
  if (!probe_ && backend_of(device_.info()).capabilities().clears_freed_memory &&
      released_bytes_ >= least_awaited_bytes) {
    const std::size_t probe_bytes = 4 * device_.info().l2_bytes;
    if (device_.free_bytes() > 8 * probe_bytes) {
      probe_ = device_.allocate(probe_bytes);
      quiet_us_ = std::min(probe_us(), probe_us());
    }
  }
  std::erase_if(spare_, goes);
}

double MemoryPool::probe_us() {
  constexpr int fills = 3;
  device_.fill(probe_->range(), "\x01");
  device_.mark(0);
  for (int fill = 0; fill < fills; ++fill) device_.fill(probe_->range(), "\x01");
  device_.mark(1);
  device_.wait();
  return device_.microseconds_between(0, 1);
}

void MemoryPool::await_clearing() {
  constexpr double slowest_bytes_per_s = 1e11;
  const std::size_t bytes = std::exchange(released_bytes_, 0);
  if (!probe_ || bytes < least_awaited_bytes) return;
  const Stopwatch stopwatch;
  for (int quiet = 0; quiet < 2 && stopwatch.seconds() < bytes / slowest_bytes_per_s;)
    quiet = probe_us() <= 1.03 * quiet_us_ ? quiet + 1 : 0;
}

std::size_t MemoryPool::free_bytes() const {
  std::size_t bytes = device_.free_bytes();
  for (const std::unique_ptr<Memory>& memory : spare_) bytes += memory->range().bytes;
  return bytes;
}

}  // namespace tuner
