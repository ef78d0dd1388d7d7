#pragma once

#include "tuner/results/stored_verdicts.hpp"
#include "tuner/workers/compile/compile_options.hpp"

namespace tuner {

// Gives the CPU's verdicts what a GPU's have: the PTX of their default, and its interface.
// Throws NoResult if there is no NVRTC.
void compile_defaults(const Template& original, std::span<StoredVerdict> verdicts,
                      const CompileOptions& options);

}  // namespace tuner
