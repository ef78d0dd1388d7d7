#pragma once

// What the injected library tells the program that started it: a file of JSON lines from each
// process, with copies of device memory beside it.

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tuner::capture {

inline constexpr const char* settings_variable = "TUNER_CAPTURE";
inline constexpr std::uint64_t chunk_bytes = 1 << 20;
inline constexpr std::size_t tensor_map_bytes = 128;

using Bytes = std::vector<std::uint8_t>;
using Extent = std::array<std::int64_t, 3>;

struct Settings {
  Bytes folder;  // Paths need not be UTF-8.
  Bytes cupti;
  std::string kernel;  // Empty if launches are only counted.
  std::uint64_t limit_bytes = 0;
  std::uint64_t skip = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, folder, cupti, kernel, limit_bytes, skip)

// The arguments of cuTensorMapEncodeTiled. Strides are in bytes.
struct TensorMap {
  int data_type = 0;
  std::vector<std::int64_t> dims;
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> box;
  int swizzle = 0;
  int promotion = 0;
  bool is_plain = true;  // No interleave, element strides or fill of NaN.

  [[nodiscard]] bool exists() const { return !dims.empty(); }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorMap, data_type, dims, strides, box, swizzle, promotion,
                                   is_plain)

// A device address, or a tensor map, in an argument or in a variable of the kernel's module.
struct Pointer {
  std::string variable;
  std::size_t argument = 0;
  std::size_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t begin = 0;  // Of its allocation.
  std::uint64_t end = 0;
  TensorMap map;

  [[nodiscard]] bool has_place_of(const Pointer& other) const {
    return variable == other.variable && argument == other.argument && offset == other.offset;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pointer, variable, argument, offset, address, begin, end, map)

struct KernelLaunch {
  std::string symbol;
  Extent grid = {1, 1, 1};
  Extent block = {1, 1, 1};
  std::int64_t shared_bytes = 0;
  Extent cluster = {1, 1, 1};
  bool is_cooperative = false;
  bool is_dependent = false;
  int carveout = -1;
  std::vector<Bytes> arguments;
  std::vector<Pointer> pointers;

  [[nodiscard]] std::int64_t block_threads() const { return block[0] * block[1] * block[2]; }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelLaunch, symbol, grid, block, shared_bytes, cluster,
                                   is_cooperative, is_dependent, carveout, arguments, pointers)

// `file` holds it as it was before the launch. `file` + ".after" holds the chunks that changed.
struct Memory {
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
  std::string variable;  // Its name in the source, if it is one.
  bool is_cut = false;   // The allocation goes on, beyond the limit.
  std::string file;
  std::vector<std::uint64_t> changed_chunks;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Memory, begin, bytes, variable, is_cut, file, changed_chunks)

struct Snapshot {
  std::size_t shape = 0;
  KernelLaunch launch;
  std::vector<Memory> memories;
  Bytes gpu_uuid;
  int arch = 0;
  int static_shared_bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, shape, launch, memories, gpu_uuid, arch,
                                   static_shared_bytes)

// Of a kernel, or of a shape: the launches of one that differ only in their addresses.
struct Tally {
  std::int64_t calls = 0;
  std::int64_t in_graphs = 0;
  std::int64_t timed = 0;
  std::int64_t nanoseconds = 0;

  [[nodiscard]] std::int64_t launches() const { return calls + in_graphs; }
  Tally& operator+=(const Tally& other) {
    calls += other.calls;
    in_graphs += other.in_graphs;
    timed += other.timed;
    nanoseconds += other.nanoseconds;
    return *this;
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, calls, in_graphs, timed, nanoseconds)

// Why something was not recorded.
struct Obstacle {
  std::string message;
  std::string hint;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Obstacle, message, hint)

}  // namespace tuner::capture
