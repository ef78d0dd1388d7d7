#include "tuner/capture/replay/usage.hpp"

#include <algorithm>
#include <map>

#include "tuner/backend/elf_file.hpp"
#include "tuner/capture/record/recording.hpp"
#include "tuner/capture/replay/traced_program.hpp"

namespace tuner::capture {
namespace {

// The marks of one placement, by the program's own addresses.
class Marks {
 public:
  Marks(std::string_view marks, const Placement& placement, std::uint64_t offset)
      : marks_(marks), shift_(offset - placement.address) {}

  [[nodiscard]] std::uint64_t address_of(std::uint64_t offset) const { return offset - shift_; }
  [[nodiscard]] bool is_written(std::uint64_t address) const {
    return (word_at(address) >> (step + place_of(address)) & 1) != 0;
  }

  [[nodiscard]] bool is_overwritten(std::uint64_t address) const {
    return is_written(address) && (word_at(address) >> place_of(address) & 1) == 0;
  }

  [[nodiscard]] Usage between(std::uint64_t begin, std::uint64_t end) const {
    Usage usage;
    for (std::uint64_t at = begin - place_of(begin); at < end; at += step) {
      const std::uint32_t word = word_at(at);
      if (word == 0) continue;
      const std::uint32_t inside = ((1U << std::min(end - at, step)) - 1) >>
                                   (std::max(at, begin) - at) << (std::max(at, begin) - at);
      const std::uint32_t touched = (word | word >> step) & inside;
      if (touched == 0) continue;
      if (usage.touched_bytes == 0) usage.begin = at + std::countr_zero(touched);
      usage.end = at + std::bit_width(touched);
      usage.touched_bytes += std::popcount(touched);
      usage.read_bytes += std::popcount(word & inside);
      usage.written_bytes += std::popcount(word >> step & inside);
    }
    return usage;
  }

 private:
  static constexpr std::uint64_t step = TraceWords::bytes_per_mark;

  [[nodiscard]] std::uint64_t place_of(std::uint64_t address) const {
    return (address + shift_) % step;
  }
  [[nodiscard]] std::uint32_t word_at(std::uint64_t address) const {
    return ElfFile::record_at<std::uint32_t>(marks_,
                                             (address + shift_) / step * sizeof(std::uint32_t));
  }

  std::string_view marks_;
  std::uint64_t shift_;
};

std::uint64_t unexplained_bytes(const Memory& memory, const std::filesystem::path& folder,
                                const Marks& marks) {
  std::uint64_t count = 0;
  for (const std::uint64_t chunk : memory.changed_chunks) {
    const std::uint64_t begin = memory.begin + (chunk * chunk_bytes);
    const std::uint64_t bytes = std::min(chunk_bytes, memory.begin + memory.bytes - begin);
    if (marks.between(begin, begin + bytes).written_bytes == bytes) continue;
    const std::string before = read_saved(folder, memory, Moment::before, begin, bytes);
    const std::string after = read_saved(folder, memory, Moment::after, begin, bytes);
    for (std::uint64_t at = 0; at < bytes; ++at)
      count += before[at] != after[at] && !marks.is_written(begin + at) ? 1 : 0;
  }
  return count;
}

// Where an earlier launch left the same result, a variant that wrote nothing would pass.
Memory with_old_results_cleared(Memory memory, const std::filesystem::path& folder,
                                const Marks& marks) {
  constexpr std::uint64_t run = 8;  // So that a number is not cleared in part.
  for (std::uint64_t chunk = 0; chunk * chunk_bytes < memory.bytes; ++chunk) {
    const std::uint64_t begin = memory.begin + (chunk * chunk_bytes);
    const std::uint64_t bytes = std::min(chunk_bytes, memory.begin + memory.bytes - begin);
    if (marks.between(begin, begin + bytes).written_bytes == 0) continue;
    const std::string before = read_saved(folder, memory, Moment::before, begin, bytes);
    const std::string after = read_saved(folder, memory, Moment::after, begin, bytes);
    std::string cleared = before;
    for (std::uint64_t first = 0; first < bytes; first += run) {
      if (before.compare(first, run, after, first, run) != 0) continue;
      for (std::uint64_t at = first; at < std::min(first + run, bytes); ++at) {
        if (marks.is_overwritten(begin + at)) cleared[at] = 0;
      }
    }
    if (cleared != before) replace_saved(folder, memory, chunk, cleared);
  }
  return memory;
}

}  // namespace

Replayed usage_of(const Replay& replay, const std::filesystem::path& folder,
                  std::span<const std::uint64_t> offsets, std::string_view marks,
                  std::string_view sites) {
  const std::vector<Pointer>& pointers = replay.launch.pointers;
  Replayed replayed{.usages = std::vector<Usage>(pointers.size())};
  for (std::size_t index = 0; index < replay.placements.size(); ++index) {
    const Placement& placement = replay.placements[index];
    if (!placement.symbol.empty()) continue;
    const Marks own(marks, placement, offsets[index]);
    const std::uint64_t end = placement.address + placement.bytes;
    std::map<std::uint64_t, Usage> usages;
    for (std::size_t at = 0; at < pointers.size(); ++at) {
      if (replay.targets[at] == index) usages[pointers[at].address];
    }
    for (auto each = usages.begin(); each != usages.end(); ++each) {
      each->second = own.between(each == usages.begin() ? placement.address : each->first,
                                 std::next(each) == usages.end() ? end : std::next(each)->first);
    }
    for (std::size_t at = 0; at < sites.size(); at += 2 * sizeof(std::uint64_t)) {
      const std::uint64_t least = own.address_of(~ElfFile::record_at<std::uint64_t>(sites, at));
      const std::uint64_t greatest =
          own.address_of(ElfFile::record_at<std::uint64_t>(sites, at + sizeof(std::uint64_t)));
      if (least < placement.address || greatest > end) continue;
      for (auto each = usages.upper_bound(least); each != usages.end() && each->first < greatest;
           ++each)
        each->second.joins_previous = each != usages.begin();
    }
    for (std::size_t at = 0; at < pointers.size(); ++at) {
      if (replay.targets[at] == index) replayed.usages[at] = usages[pointers[at].address];
    }
    const std::uint64_t beyond = own.between(end, end + chunk_bytes).touched_bytes;
    if (placement.memory.is_cut && beyond != 0) replayed.passes_a_cut = true;
    replayed.stray_bytes +=
        beyond + own.between(placement.address - chunk_bytes, placement.address).touched_bytes;
    const auto is_own_map = [&](const Pointer& each) {
      return each.map.exists() && replay.targets[&each - pointers.data()] == index;
    };
    // Of a tensor map's tensor, only the first byte is marked.
    if (std::ranges::none_of(pointers, is_own_map))
      replayed.unexplained_bytes += unexplained_bytes(placement.memory, folder, own);
    if (replay.clears_old_results)
      replayed.cleared.push_back(with_old_results_cleared(placement.memory, folder, own));
  }
  return replayed;
}

}  // namespace tuner::capture
