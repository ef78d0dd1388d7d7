#include "tuner/backend/cpu/run/shared_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "tuner/backend/cpu/run/block_sync.hpp"
#include "tuner/backend/cpu/run/fault.hpp"
#include "tuner/backend/cpu/run/machine.hpp"
#include "tuner/backend/cpu/run/mapping.hpp"

namespace tuner::cpu {
namespace {

// Stencils read a little beyond a tile and drop the value, which a GPU lets pass.
constexpr std::size_t least_readable = 4096;

// As long as the largest part with its padding.
const char* garbage() {
  static const auto* const words = new std::vector<tuner_cpu::Word>(
      tuner_cpu::dynamic_area_bytes / sizeof(tuner_cpu::Word), garbage_word);
  return reinterpret_cast<const char*>(words->data());
}

void protect(Range range, int protection) {
  mprotect(reinterpret_cast<void*>(range.begin), range.bytes, protection);
}

}  // namespace

SharedMemory::SharedMemory(const Kernel& kernel, std::size_t dynamic_bytes)
    : chosen_byte_(kernel.disturbance.shared_byte) {
  // This also has the loader allocate the storage now, and not within the kernel.
  char* const anchor = kernel.library->thread_anchor();
  for (const SharedVariable& variable : kernel.facts.static_shared) {
    char* const begin = anchor + variable.offset;
    add_part(begin, variable.bytes, begin + variable.bytes + shared_padding,
             "a __shared__ variable");
  }
  if (kernel.facts.dynamic_area) {
    char* const area = anchor + *kernel.facts.dynamic_area;
    guard_pages_within(area, area + tuner_cpu::dynamic_margin - least_readable);
    add_part(area + tuner_cpu::dynamic_margin, dynamic_bytes, area + tuner_cpu::dynamic_area_bytes,
             "dynamic shared memory");
  }
}

SharedMemory::~SharedMemory() {
  for (const Range guard : guards_) protect(guard, PROT_READ | PROT_WRITE);
}

void SharedMemory::add_part(char* begin, std::size_t bytes, char* limit, const char* name) {
  char* const end = begin + bytes;
  const char* const guard = guard_pages_within(end + least_readable, limit - least_readable);
  parts_.push_back({begin, bytes, static_cast<std::size_t>(guard - end), name});
  std::memcpy(begin, garbage(), guard - begin);
}

const char* SharedMemory::guard_pages_within(const char* begin, const char* end) {
  const std::size_t page = page_bytes();
  const Address first = round_up(reinterpret_cast<Address>(begin), page);
  const Address last = reinterpret_cast<Address>(end) / page * page;
  if (first >= last) return end;
  protect(guards_.emplace_back(Range{first, last - first}), PROT_NONE);
  return reinterpret_cast<const char*>(first);
}

std::vector<std::span<char>> SharedMemory::parts() const {
  std::vector<std::span<char>> spans;
  spans.reserve(parts_.size());
  for (const Part& part : parts_) spans.emplace_back(part.begin, part.bytes);
  return spans;
}

void SharedMemory::begin_block() const {
  for (const Part& part : parts_) {
    if (chosen_byte_) {
      std::memset(part.begin, *chosen_byte_, part.bytes);
    } else {
      std::memcpy(part.begin, garbage(), part.bytes);
    }
  }
}

void SharedMemory::end_block(const tuner_cpu::Triple& block) const {
  for (const Part& part : parts_) {
    const char* const padding = part.begin + part.bytes;
    const char* const expected = garbage() + part.bytes;
    if (std::memcmp(padding, expected, part.padding) == 0) continue;
    const char* const changed = std::mismatch(padding, padding + part.padding, expected).first;
    fault(DeviceError::Kind::illegal_access,
          fmt::format("illegal memory access: block {} wrote byte {} of {}, which has {} bytes",
                      to_string(block), changed - part.begin, part.name, part.bytes));
  }
}

}  // namespace tuner::cpu
