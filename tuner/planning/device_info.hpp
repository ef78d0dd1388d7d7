#pragma once

#include <array>
#include <cstdint>
#include <string>
#include "tuner/launch/schedule.hpp"

namespace tuner {

using launch::Extent;
using launch::Geometry;

// The properties of a device. The defaults are the limits that all current GPUs share.
struct DeviceInfo {
  std::string name;
  std::string kind;       // "cuda" or "cpu".
  std::string uuid;       // "GPU-…"; "cpu" for the cpu device.
  std::string driver;     // The driver's version; empty for the cpu device.
  std::int64_t arch = 0;  // 90 for sm_90; 0 for the cpu device.
  std::int64_t sm_count = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t clock_khz = 0;
  std::int64_t memory_clock_khz = 0;  // 0 where not known.
  std::int64_t memory_bus_bits = 0;
  std::int64_t shared_bytes_per_block = 49152;  // The most that a block can opt in to.
  std::int64_t shared_bytes_per_sm = 49152;
  std::int64_t reserved_shared_bytes = 0;  // What the driver keeps of each block's share.
  std::int64_t registers_per_sm = 65536;
  std::int64_t registers_per_block = 65536;
  std::int64_t threads_per_sm = 2048;
  std::int64_t threads_per_block = 1024;
  Extent max_block = {1024, 1024, 64};
  Extent max_grid = {2147483647, 65535, 65535};
  bool under_mps = false;  // A fault in one program then ends all that share the GPU.

  [[nodiscard]] bool is_cpu() const { return kind == "cpu"; }
};

}  // namespace tuner
