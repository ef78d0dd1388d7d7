#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tuner/planning/probed_type.hpp"

namespace tuner {

struct CompiledKernel {
  std::string symbol;  // What Module::kernel() takes.
  // Equal for kernels that do the same thing in the same way, even in different programs.
  std::string identity;
  std::int64_t registers = 0;
  std::int64_t spill_bytes = 0;
  std::int64_t shared_bytes = 0;  // Static.
  std::int64_t barriers = 0;
  std::int64_t max_threads = 0;                     // From __launch_bounds__; 0 if not known.
  std::array<std::int64_t, 3> cluster = {1, 1, 1};  // From __cluster_dims__. It is not stored.
  bool is_from_nvcc = false;                        // Nor is this.
};

// What a compiler found out about one instance of a template: enough to plan its launches.
struct Interface {
  struct Kernel {
    CompiledKernel compiled;
    std::vector<ProbedType> parameters;
  };
  struct Symbol {
    std::string name;
    ProbedType type;
  };

  std::vector<Kernel> kernels;      // For each launch.
  std::vector<Symbol> symbols;      // For each `constant` buffer.
  std::vector<ProbedType> buffers;  // The element type of each.
  std::vector<ProbedType> values;
  std::vector<ProbedType> sized_types;
};

}  // namespace tuner
