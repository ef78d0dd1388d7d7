#pragma once

// What is measured besides a variant's time, in order to explain it.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

using Precision = Flops::Precision;

inline constexpr std::array precisions = {Precision::fp16, Precision::fp32,        Precision::fp64,
                                          Precision::tf32, Precision::tensor_fp16, Precision::bf16,
                                          Precision::fp8};

inline bool is_of_tensor_cores(Precision precision) { return precision > Precision::fp64; }

// The useful work of one run, as the template declares it.
struct Work {
  double read_bytes = 0;
  double write_bytes = 0;
  double flops = 0;
  Precision precision = Precision::fp32;

  [[nodiscard]] double bytes() const { return read_bytes + write_bytes; }
};

// Plain kernels that each do one part of a run's work and nothing else, timed as the run was.
struct ReferenceTimes {
  double launch_us = 0;  // Its launches, each as one block of an empty kernel.
  double grid_us = 0;    // The same with their real grids and blocks.
  // Reading and writing as many bytes: in the fastest way, and in the run's own blocks with as few
  // bytes for each thread. The second is measured if that is less than the widest access.
  std::optional<double> memory_us;
  std::optional<double> narrow_us;
  // The rates of runs that are long enough for their start not to count.
  std::optional<double> gb_per_s;  // From DRAM, with the same share of reads.
  std::optional<double> gflop_per_s;
};

// The hardware's counts for one run.
struct Counters {
  struct Accesses {
    double requests = 0;          // One for each warp and instruction.
    double sectors = 0;           // Of 32 bytes, that the requests touched.
    std::optional<double> bytes;  // That the threads asked for; not every GPU tells.
  };
  // A part of the chip that can hold a kernel up: "alu", "fma", "fp64", "sfu", "tensor", "l1",
  // "constant" or "l2". The names are stored.
  struct Unit {
    std::string name;
    double load = 0;  // Its work, as a share of the most that it could have done meanwhile.
  };
  static constexpr double sector_bytes = 32;

  double dram_read_bytes = 0;
  double dram_write_bytes = 0;
  Accesses loads;  // Of global memory.
  Accesses stores;
  double local_bytes = 0;   // Spills, and arrays that are not in registers.
  double instructions = 0;  // One for each warp.
  std::vector<Unit> units;  // Those that this GPU has counters for.
};

struct Energy {
  double joules = 0;  // Of one run.
  double watts = 0;
  double noise = 0;
};

// What `tuner peak` measures.
struct Ceilings {
  double read_gb_per_s = 0;
  double write_gb_per_s = 0;
  double copy_gb_per_s = 0;
  double l2_gb_per_s = 0;
  std::vector<double> gflop_per_s;  // By Precision; 0 for one that the device lacks.
  double launch_us = 0;
  double block_ns = 0;
  std::string toolchain;
  std::string warning;  // If the device was disturbed meanwhile.
};

}  // namespace tuner
