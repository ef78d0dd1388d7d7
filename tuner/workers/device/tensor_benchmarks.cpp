#include "tuner/workers/device/tensor_benchmarks.hpp"

#include <fmt/core.h>

#include <array>

#include "tuner/support/text.hpp"
#include "tuner/workers/device/device_code.hpp"

namespace tuner {
namespace {

struct TensorType {
  std::string_view name;  // In PTX.
  int bytes;
  std::int64_t least_arch;
  // Of each word: the bits that are random, and those that are set. They give numbers near ±1.
  std::uint32_t random_bits;
  std::uint32_t set_bits;
};

const TensorType& tensor_type(Precision precision) {
  static constexpr std::array<TensorType, 4> types = {{{"tf32", 4, 80, 0x81ffffff, 0x3e000000},
                                                       {"f16", 2, 75, 0x8fff8fff, 0x30003000},
                                                       {"bf16", 2, 80, 0x81ff81ff, 0x3e003e00},
                                                       {"e4m3", 1, 89, 0x9f9f9f9f, 0x20202020}}};
  return types.at(static_cast<std::size_t>(precision) - static_cast<std::size_t>(Precision::tf32));
}

}  // namespace

bool has_tensor_benchmark(std::int64_t arch, Precision precision) {
  const bool needs_tcgen05 = arch >= 100 && arch < 120;
  return is_of_tensor_cores(precision) && arch >= tensor_type(precision).least_arch &&
         !needs_tcgen05;
}

std::string tensor_benchmark_name(Precision precision) {
  return fmt::format("tuner_tensor_{}", tensor_type(precision).name);
}

double tensor_flops_per_block_and_round(Precision precision) {
  return 2.0 * 128 * 256 * 128 / tensor_type(precision).bytes;
}

Program tensor_benchmarks_program(std::int64_t arch) {
  std::vector<std::string> registers;
  std::vector<std::string> operands;
  for (int at = 0; at < 128; ++at) {
    registers.push_back(fmt::format("%{}", at));
    operands.push_back(fmt::format(R"("+f"(sums[{}]))", at));
  }
  Program program{
      .source = fmt::format("#define REGISTERS \"{{{}}}\"\n#define OPERANDS {}\n",
                            join(registers, ","), join(operands, ",")),
      .options = {fmt::format("--gpu-architecture=sm_{}{}", arch, arch == 90 ? "a" : "")},
      .needs_no_runtime_api = true};
  program.source += embedded_text(measure_device_code(), "tensor_benchmarks.cuh");
  for (const Precision precision : precisions) {
    if (!has_tensor_benchmark(arch, precision)) continue;
    const TensorType& type = tensor_type(precision);
    // `mma` has had fp8 only since CUDA 12.4. Hopper's `wgmma` always had.
    const int least_cuda = precision == Precision::fp8 && arch != 90 ? 1204 : 0;
    program.source += fmt::format(
        "#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= {}\n"
        "BENCHMARK({}, \"{}\", \"{}\", \"{}\", {}U, {}U)\n#endif\n",
        least_cuda, tensor_benchmark_name(precision), type.name, 32 / type.bytes,
        type.bytes == 2 ? ", 0, 0" : "", type.random_bits, type.set_bits);
  }
  return program;
}

}  // namespace tuner
