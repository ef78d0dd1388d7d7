#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tuner/embedded/arithmetic.hpp"

// A `Shape` gives the counts of a template's sizes, launch lines, buffers and so on.
namespace tuner::embedded {

template <class Shape>
using Sizes = std::array<std::int64_t, Shape::sizes>;

struct Extent {
  Int x, y, z;
};

struct Launch {
  std::array<unsigned, 3> grid{};  // Zeros if the line does not run.
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  unsigned stream = 0;
  bool cooperative = false;

  [[nodiscard]] constexpr bool runs() const { return grid[0] != 0; }
};

inline constexpr unsigned last_stream_number = 31;

constexpr bool within(Int number, std::int64_t low, std::int64_t high) {
  return number.ok && number.value >= low && number.value <= high;
}

// 0 if no GPU takes such a block.
constexpr std::int64_t threads_in(const Extent& block) {
  if (!within(block.x, 1, 1024) || !within(block.y, 1, 1024) || !within(block.z, 1, 64)) return 0;
  const std::int64_t threads = block.x.value * block.y.value * block.z.value;
  return threads <= 1024 ? threads : 0;
}

// How many blocks of a kernel a tuned device holds at once, where that depends on the sizes.
struct Residency {
  std::int64_t sm_count;
  std::int64_t most_threads;
  std::array<std::int64_t, 32> blocks_by_warps;   // In one SM, from 1 warp on.
  std::array<std::int64_t, 32> shared_by_blocks;  // The most dynamic bytes, from 1 block on.

  [[nodiscard]] constexpr Int resident_blocks(const Extent& block, Int shared_bytes) const {
    const std::int64_t threads = threads_in(block);
    if (threads == 0 || threads > most_threads || !within(shared_bytes, 0, most)) return 0;
    auto blocks =
        static_cast<std::size_t>(blocks_by_warps[static_cast<std::size_t>(threads - 1) / 32]);
    while (blocks > 0 && shared_bytes.value > shared_by_blocks[blocks - 1]) --blocks;
    return static_cast<std::int64_t>(blocks) * sm_count;
  }
};

// What is known of the device only at run time.
struct DeviceFacts {
  std::int64_t sm_count = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t arch = 0;
};

// One run of a configuration at some sizes, or the reason why it cannot run there.
template <class Shape>
struct Plan {
  using CountBlocks = std::int64_t (*)(const void* code, std::size_t line, std::int64_t threads,
                                       std::int64_t shared_bytes);

  Sizes<Shape> sizes{};
  const DeviceFacts* device = nullptr;
  CountBlocks count_blocks = nullptr;
  const void* code = nullptr;

  const char* refusal = nullptr;
  bool is_outside_range = false;  // That is the only reason for the refusal.
  bool has_empty_grid = false;
  std::array<Launch, Shape::lines> launches{};
  std::array<std::int64_t, Shape::buffers> bytes{};    // 0 if the run does not use it.
  std::array<std::int64_t, Shape::numbers> numbers{};  // The arguments that are EXPRs.

  // For other code at the same sizes. It is quicker than assigning a whole new plan.
  constexpr void restart(const void* other_code) {
    code = other_code;
    refusal = nullptr;
    is_outside_range = has_empty_grid = false;
    launches = {};
    bytes = {};
  }

  constexpr bool refuse(const char* reason) {
    if (refusal == nullptr) refusal = reason;
    return false;
  }

  constexpr bool holds(Int condition) {
    return condition.ok ? condition.value != 0 : refuse("an EXPR overflows or divides by zero");
  }

  constexpr void require(Int condition, const char* reason) {
    if (!holds(condition)) refuse(reason);
  }

  [[nodiscard]] constexpr bool launches_nothing() const {
    bool runs = false;
    for (const Launch& each : launches) runs = runs || each.runs();
    return !runs;
  }

  [[nodiscard]] constexpr bool has_zero_size() const {
    bool found = false;
    for (const std::int64_t size : sizes) found = found || size == 0;
    return found;
  }

  // An `inout` may be left as it is where a size is 0, or where `if`s rule out every line.
  [[nodiscard]] constexpr bool skips_update() const {
    return has_empty_grid && launches_nothing() && !has_zero_size();
  }

  // The last test. An empty problem for which nothing runs needs no range.
  constexpr void require_range(bool is_inside) {
    if (is_inside || refusal != nullptr || (has_zero_size() && launches_nothing())) return;
    is_outside_range = true;
    refuse(
        "the sizes are outside the range that the code was checked over; a `verify` line widens "
        "it");
  }

  // For code that the driver compiles. With no driver to ask, it tells only whether any GPU will
  // do.
  [[nodiscard]] constexpr Int resident_blocks(std::size_t line, const Extent& block,
                                              Int shared_bytes) const {
    const std::int64_t threads = threads_in(block);
    if (threads == 0 || !within(shared_bytes, 0, most)) return 0;
    if (count_blocks == nullptr) return shared_bytes.value <= 48 * 1024;
    return count_blocks(code, line, threads, shared_bytes.value);
  }

  // Whether the line runs.
  constexpr bool launch(std::size_t line, const Extent& grid, const Extent& block, Int shared_bytes,
                        Int stream, Int resident, bool cooperative) {
    if (resident.value == 0) return refuse("the block needs more than the device allows");
    if (!within(stream, 0, last_stream_number)) return refuse("a stream's number is out of range");
    if (!holds(greater_equal(minimum(grid.x, minimum(grid.y, grid.z)), 0)))
      return refuse("the grid is negative");
    if (grid.x.value == 0 || grid.y.value == 0 || grid.z.value == 0) {
      has_empty_grid = true;
      return false;
    }
    if (grid.x.value > 2147483647 || grid.y.value > 65535 || grid.z.value > 65535)
      return refuse("the grid is larger than the device allows");
    if (cooperative && grid.x.value * grid.y.value * grid.z.value > resident.value)
      return refuse("the cooperative grid has more blocks than the device holds at once");
    launches[line] = {narrow(grid), narrow(block), narrow(shared_bytes), narrow(stream),
                      cooperative};
    return true;
  }

  constexpr void pass(std::size_t slot, Int number, std::int64_t low, std::int64_t high,
                      const char* reason) {
    if (!within(number, low, high)) refuse(reason);
    numbers[slot] = number.value;
  }

  constexpr void use(std::size_t buffer, Int length, std::int64_t element_bytes) {
    if (within(length, 0, (std::int64_t{1} << 52) / element_bytes)) {
      bytes[buffer] = length.value * element_bytes;
    } else {
      refuse("a buffer's length is negative, or more than any device holds");
    }
  }

 private:
  static constexpr unsigned narrow(Int number) { return static_cast<unsigned>(number.value); }
  static constexpr std::array<unsigned, 3> narrow(const Extent& extent) {
    return {narrow(extent.x), narrow(extent.y), narrow(extent.z)};
  }
};

}  // namespace tuner::embedded
