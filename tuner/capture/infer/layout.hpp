#pragma once

#include <span>
#include <vector>

#include "tuner/capture/replay/replay.hpp"
#include "tuner/capture/source/members.hpp"

namespace tuner::capture {

// What the kernel reaches through one pointer, or through several that cannot be parted. Or one of
// its module's variables.
struct FoundBuffer {
  Placement place;  // Poisoned if it is written whole, and not read before.
  Element element;
  std::size_t first_pointer = 0;
  std::uint64_t room = 0;         // Up to the next buffer, or the end of what was saved.
  bool fills_allocation = false;  // Its room is all of an allocation that is not a pool's.
  bool has_holes = false;
  bool is_overwritten = false;  // Some of it is written, and not read before.
  Difference difference;        // The worst of those that were accepted.

  [[nodiscard]] const std::string& variable() const { return place.memory.variable; }
};

struct Layout {
  std::vector<FoundBuffer> buffers;
  std::vector<std::size_t> targets;  // The buffer of each pointer.
};

// The place among the snapshot's memories of the one that the pointer leads into.
std::size_t memory_of(const Snapshot& snapshot, const Pointer& pointer);

// `usages` and `elements` are for each pointer. With `joins_all`, each memory is one buffer.
Layout find_buffers(const Snapshot& snapshot, std::vector<Usage> usages,
                    std::span<const Element> elements, bool joins_all);

}  // namespace tuner::capture
