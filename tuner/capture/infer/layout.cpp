#include "tuner/capture/infer/layout.hpp"

#include <algorithm>
#include <numeric>

namespace tuner::capture {
namespace {

// The trace marks only a tensor's first byte. If it has not even that, nothing is known.
Usage with_whole_tensor(Usage usage, const Pointer& pointer, std::int64_t element_bytes) {
  const TensorMap& map = pointer.map;
  std::uint64_t extent = map.dims[0] * element_bytes;
  std::uint64_t bytes = extent;
  for (std::size_t axis = 1; axis < map.dims.size(); ++axis) {
    extent += (map.dims[axis] - 1) * map.strides[axis - 1];
    bytes *= map.dims[axis];
  }
  const bool is_unknown = usage.touched_bytes == 0;
  usage.begin = is_unknown ? pointer.address : std::min(usage.begin, pointer.address);
  usage.end = std::max(usage.end, pointer.address + extent);
  usage.touched_bytes = std::max(usage.touched_bytes, bytes);
  for (std::uint64_t* count : {&usage.read_bytes, &usage.written_bytes}) {
    if (*count != 0 || is_unknown) *count = std::max(*count, bytes);
  }
  return usage;
}

// Pointers that share a buffer, in the order of their addresses.
struct Group {
  std::size_t memory = 0;
  std::vector<std::size_t> pointers;
  Usage usage;
};

void add_usage(Usage& sum, const Usage& more) {
  if (more.touched_bytes == 0) return;
  sum.begin = sum.touched_bytes == 0 ? more.begin : std::min(sum.begin, more.begin);
  sum.end = std::max(sum.end, more.end);
  sum.touched_bytes += more.touched_bytes;
  sum.read_bytes += more.read_bytes;
  sum.written_bytes += more.written_bytes;
}

std::vector<Group> groups_of(const Snapshot& snapshot, const std::vector<Usage>& usages,
                             bool joins_all) {
  const std::vector<Pointer>& pointers = snapshot.launch.pointers;
  std::vector<std::size_t> order(pointers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair(pointers[index].address, !pointers[index].map.exists());
  });
  std::vector<Group> groups;
  for (const std::size_t index : order) {
    const Usage& usage = usages[index];
    const std::uint64_t address = pointers[index].address;
    const std::size_t memory = memory_of(snapshot, pointers[index]);
    const bool is_near = !groups.empty() && groups.back().memory == memory;
    const bool is_same = is_near && pointers[groups.back().pointers.back()].address == address;
    const bool is_inside =
        is_near && address < groups.back().usage.end + (usage.touched_bytes == 0 ? 1 : 0);
    if (!is_same && !is_inside && !(is_near && (joins_all || usage.joins_previous)))
      groups.push_back({memory});
    groups.back().pointers.push_back(index);
    if (!is_same) add_usage(groups.back().usage, usage);
  }
  return groups;
}

Element shared_element(const Group& group, const Snapshot& snapshot,
                       std::span<const Element> elements) {
  const auto address_of = [&](std::size_t index) {
    return snapshot.launch.pointers[index].address;
  };
  for (const std::size_t index : group.pointers) {
    const Element& element = elements[index];
    const auto is_in_step = [&](std::size_t other) {
      return (address_of(other) - address_of(group.pointers[0])) % element.bytes == 0;
    };
    if (element.type != Element{}.type && std::ranges::all_of(group.pointers, is_in_step))
      return element;
  }
  return {};
}

FoundBuffer buffer_of(const Group& group, const Snapshot& snapshot, const Element& element) {
  const Memory& memory = snapshot.memories[group.memory];
  const Usage& usage = group.usage;
  const auto whole = [](std::uint64_t bytes, std::uint64_t step) {
    return (bytes + step - 1) / step * step;
  };
  const std::uint64_t first = snapshot.launch.pointers[group.pointers.front()].address;
  const std::uint64_t last = snapshot.launch.pointers[group.pointers.back()].address;
  std::uint64_t behind = 0;
  if (usage.touched_bytes != 0 && usage.begin < first) {
    // A start that is as aligned as the program's, unless its allocation starts later.
    behind = whole(first - usage.begin + (usage.begin % 16), element.bytes);
    behind = std::min(behind, (first - memory.begin) / element.bytes * element.bytes);
  }
  const std::uint64_t begin = first - behind;
  const std::uint64_t saved = memory.begin + memory.bytes - begin;
  const std::uint64_t bytes =
      std::min(whole(std::max({usage.end, last, first + 1}) - begin, element.bytes),
               saved / element.bytes * element.bytes);
  return {
      .place = {.memory = memory,
                .address = begin,
                .bytes = bytes,
                .is_output = usage.written_bytes != 0,
                .is_poisoned = usage.read_bytes == 0 && usage.written_bytes == bytes && bytes != 0,
                .scalar = element.scalar},
      .element = element,
      .first_pointer = group.pointers.front(),
      .room = saved,
      .has_holes = usage.touched_bytes < bytes,
      .is_overwritten = usage.read_bytes < usage.touched_bytes};
}

}  // namespace

std::size_t memory_of(const Snapshot& snapshot, const Pointer& pointer) {
  const auto holds_it = [&](const Memory& memory) {
    return memory.variable.empty() && memory.begin >= pointer.begin && memory.begin < pointer.end &&
           memory.begin <= pointer.address && pointer.address <= memory.begin + memory.bytes;
  };
  return std::ranges::find_if(snapshot.memories, holds_it) - snapshot.memories.begin();
}

Layout find_buffers(const Snapshot& snapshot, std::vector<Usage> usages,
                    std::span<const Element> elements, bool joins_all) {
  const std::vector<Pointer>& pointers = snapshot.launch.pointers;
  for (std::size_t index = 0; index < pointers.size(); ++index) {
    if (pointers[index].map.exists())
      usages[index] = with_whole_tensor(usages[index], pointers[index], elements[index].bytes);
  }
  const std::vector<Group> groups = groups_of(snapshot, usages, joins_all);
  // In the order of the arguments, so that launches at other addresses agree.
  std::map<std::size_t, FoundBuffer> buffers;
  Layout layout{.targets = std::vector<std::size_t>(pointers.size())};
  for (const Group& group : groups) {
    FoundBuffer buffer = buffer_of(group, snapshot, shared_element(group, snapshot, elements));
    const Pointer& first = pointers[buffer.first_pointer];
    if (&group != &groups.back() && (&group)[1].memory == group.memory) {
      buffer.room = std::max(buffer.place.bytes,
                             pointers[(&group)[1].pointers[0]].address - buffer.place.address);
    }
    constexpr std::uint64_t pool_page = 2 << 20;
    buffer.fills_allocation =
        buffer.room == first.end - first.begin && buffer.room % pool_page != 0;
    const std::size_t key = std::ranges::min(group.pointers);
    for (const std::size_t index : group.pointers) layout.targets[index] = key;
    buffers[key] = std::move(buffer);
  }
  for (std::size_t& target : layout.targets)
    target = std::distance(buffers.begin(), buffers.find(target));
  for (auto& [key, buffer] : buffers) layout.buffers.push_back(std::move(buffer));
  return layout;
}

}  // namespace tuner::capture
