#pragma once

#include <cstdint>
#include <string>

#include "tuner/backend/compiler.hpp"
#include "tuner/results/readings.hpp"

namespace tuner {

// Kernels that keep the tensor cores busy on random signed numbers. They take (data, rounds), in
// blocks of 256 threads. There are none where they would not reach the ceiling.
bool has_tensor_benchmark(std::int64_t arch, Precision precision);
std::string tensor_benchmark_name(Precision precision);
double tensor_flops_per_block_and_round(Precision precision);
Program tensor_benchmarks_program(std::int64_t arch);

}  // namespace tuner
