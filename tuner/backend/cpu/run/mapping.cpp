#include "tuner/backend/cpu/run/mapping.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "tuner/backend/cpu/run/machine.hpp"

namespace tuner::cpu {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
constexpr std::size_t narrowest_gap = std::size_t{64} << 10;  // A page, on any processor.

std::atomic<std::size_t> bytes_in_gaps = 0;

class GuardedMemory final : public Memory {
 public:
  GuardedMemory(std::size_t bytes, std::size_t gap) : mapping_(gap + bytes + gap, PROT_NONE) {
    const auto begin = reinterpret_cast<Address>(mapping_.begin());
    const std::size_t alignment = gap >= 2 * huge_page_bytes ? huge_page_bytes : page_bytes();
    range_ = {(begin + gap) / alignment * alignment, bytes};
    void* const start = reinterpret_cast<void*>(range_.begin);
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    madvise(start, bytes, MADV_HUGEPAGE);
    bytes_in_gaps += gaps();
  }
  ~GuardedMemory() override { bytes_in_gaps -= gaps(); }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  [[nodiscard]] Range range() const override { return range_; }

 private:
  [[nodiscard]] std::size_t gaps() const {
    return mapping_.end() - mapping_.begin() - range_.bytes;
  }

  Mapping mapping_;
  Range range_;
};

// No 32-bit index of an 8-byte element reaches across it. Under a limit on address space, the gaps
// share an eighth of that, and each takes a part of what the earlier ones have left.
std::size_t widest_gap() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  const std::size_t share = limit.rlim_cur / 8;
  const std::size_t left = share - std::min<std::size_t>(share, bytes_in_gaps);
  return std::min<std::size_t>(std::size_t{32} << 30, left / 128);
}

}  // namespace

Mapping::Mapping(std::size_t bytes, int protection)
    : begin_(static_cast<char*>(
          mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      bytes_(bytes) {
  if (begin_ == MAP_FAILED) throw std::bad_alloc();
}

Mapping::~Mapping() { munmap(begin_, bytes_); }

std::unique_ptr<Memory> allocate_between_gaps(std::size_t least_bytes) {
  const std::size_t bytes = round_up(std::max<std::size_t>(least_bytes, 1), page_bytes());
  for (std::size_t gap = widest_gap(); gap > narrowest_gap; gap /= 8) {
    try {
      return std::make_unique<GuardedMemory>(bytes, gap);
    } catch (const std::bad_alloc&) {
      continue;
    }
  }
  return std::make_unique<GuardedMemory>(bytes, narrowest_gap);
}

}  // namespace tuner::cpu
