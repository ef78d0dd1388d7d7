#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include "tuner/planning/device_info.hpp"
#include "tuner/planning/interface.hpp"

namespace tuner {

struct Occupancy {
  std::int64_t blocks_per_sm = 0;
  double fraction = 0;     // Of the warps that an SM can hold.
  std::string limited_by;  // "registers", "shared memory", "threads", "blocks" or "barriers".
};

// The cpu device holds one block on each core. Of `geometry`, the grid is not used.
Occupancy occupancy(const DeviceInfo& device, const CompiledKernel& kernel,
                    const Geometry& geometry);

// Why the device would refuse the block, or the grid, if it would.
std::optional<std::string> block_obstacle(const DeviceInfo& device, const CompiledKernel& kernel,
                                          const Geometry& geometry);
std::optional<std::string> grid_obstacle(const DeviceInfo& device, const CompiledKernel& kernel,
                                         const Geometry& geometry);

// Theoretical, from the memory's clock and width; empty where those are not known.
std::optional<double> peak_gb_per_s(const DeviceInfo& device);

// A stand-in for a GPU of the given architecture, for work without one. The per-SM limits are those
// of the architecture; the SM count and the L2 size are merely typical.
DeviceInfo typical_gpu(std::int64_t arch);

}  // namespace tuner
