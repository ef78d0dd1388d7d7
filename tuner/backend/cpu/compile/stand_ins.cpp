#include "tuner/backend/cpu/compile/stand_ins.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/backend.hpp"
#include "tuner/support/embedded_file.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
std::span<const EmbeddedFile> cpu_emulation_files();
}

namespace tuner::cpu {
namespace {

// In both tables, lists are separated by spaces.
struct StandIn {
  std::string_view names;
  std::string_view text;
};

constexpr StandIn stand_ins[] = {
    {"cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h "
     "device_atomic_functions.h vector_types.h vector_functions.h builtin_types.h math_functions.h "
     "driver_types.h device_types.h host_defines.h cuda_device_runtime_api.h library_types.h "
     "common_functions.h sm_20_intrinsics.h sm_30_intrinsics.h sm_32_intrinsics.h "
     "sm_35_intrinsics.h "
     "sm_61_intrinsics.h sm_20_atomic_functions.h sm_32_atomic_functions.h "
     "sm_35_atomic_functions.h sm_60_atomic_functions.h",
     "#define __CUDA_RUNTIME_H__\n#define __CUDA_RUNTIME_API_H__\n#define __DRIVER_TYPES_H__\n"},
    {"cuda.h", "#include <stdint.h>\n#define CUDA_VERSION CUDART_VERSION\n"},
    {"assert.h cassert", "#include <emulation/assert.cuh>\n"},
    {"math.h cmath", "#include <emulation/std_math.cuh>\n"},
    {"math_constants.h", "#include <emulation/math_constants.cuh>\n"},
    {"cuComplex.h", "#include <emulation/complex.cuh>\n"},
    {"cuda_pipeline.h cuda_pipeline_primitives.h", "#include <emulation/pipeline.cuh>\n"},
    {"cuda_fp16.h",
     "#include <emulation/fp16.cuh>\n"
     "#define __CUDA_FP16_H__\n#define __CUDA_FP16_TYPES_EXIST__\n"
     "typedef __half half, nv_half;\ntypedef __half2 half2, nv_half2;\n"},
    {"cuda_bf16.h",
     "#include <cuda_fp16.h>\n#include <emulation/bf16.cuh>\n"
     "#define __CUDA_BF16_H__\n#define __CUDA_BF16_TYPES_EXIST__\n"
     "typedef __nv_bfloat16 nv_bfloat16;\ntypedef __nv_bfloat162 nv_bfloat162;\n"},
    {"cooperative_groups.h cooperative_groups/reduce.h cooperative_groups/scan.h "
     "cooperative_groups/memcpy_async.h",
     "#include <emulation/group_algorithms.cuh>\n"},
};

// <cuda/std/NAME> is the host's <NAME>.
constexpr std::string_view standard_headers =
    "algorithm array bit cassert cfloat climits cmath complex concepts cstddef cstdint cstdlib "
    "cstring "
    "functional initializer_list iterator limits numeric optional ratio span tuple type_traits "
    "utility variant version";

// A part of the emulation that is read only if the program holds one of these strings. Token
// pasting can form any name.
struct OptionalPart {
  std::string_view file;
  std::string_view signs;
};

constexpr OptionalPart optional_parts[] = {
    {"rounding.cuh", "_rn _rz _ru _rd ##"},
    {"atomics.cuh", "atomic ##"},
    {"packed_integers.cuh", "__v"},
    {"std_math.cuh", "<math.h>"},
    {"runtime_types.cuh", "cudaStream_t cudaEvent_t cudaError cudaDataType CUDA_R_ CUDA_C_"},
    {"complex.cuh", "cuComplex.h"},
    {"pipeline.cuh", "cuda_pipeline"},
    {"fp16.cuh", "cuda_fp16.h cuda_bf16.h"},
    {"bf16.cuh", "cuda_bf16.h"},
    {"group_algorithms.cuh", "cooperative_groups"},
};

// Those of the toolkit that a GPU's code would be compiled with, or else of the one we were built
// with.
std::string version_macros() {
  int version = 0;
  try {
    const std::string installed = cuda_backend().compiler_version();
    version =
        (std::stoi(installed) * 1000) + (std::stoi(installed.substr(installed.find('.') + 1)) * 10);
  } catch (const std::exception&) {
    version = CUDA_VERSION;
  }
  return fmt::format(
      "#define CUDART_VERSION {0}\n#define __CUDART_API_VERSION {0}\n"
      "#define __CUDACC_VER_MAJOR__ {1}\n#define __CUDACC_VER_MINOR__ {2}\n"
      "#define __CUDA_API_VER_MAJOR__ {1}\n#define __CUDA_API_VER_MINOR__ {2}\n"
      "#define __CUDACC_VER_BUILD__ 0\n",
      version, version / 1000, version % 1000 / 10);
}

}  // namespace

std::vector<SourceFile> include_files() {
  std::vector<SourceFile> files;
  for (const EmbeddedFile& file : cpu_emulation_files()) {
    files.push_back({std::string(file.name), std::string(file.text)});
  }
  for (const StandIn& stand_in : stand_ins) {
    for (const std::string_view name : split(stand_in.names, ' ')) {
      files.push_back({std::string(name), std::string(stand_in.text)});
    }
  }
  for (const std::string_view name : split(standard_headers, ' ')) {
    files.push_back({fmt::format("cuda/std/{}", name),
                     fmt::format("#include <{}>\nnamespace std {{}}\n"
                                 "namespace cuda::std {{ using namespace ::std; }}\n",
                                 name)});
  }
  return files;
}

bool has_stand_in(std::string_view header) {
  static const std::vector<SourceFile> files = include_files();
  return std::ranges::count(files, header, &SourceFile::name) > 0;
}

std::string prelude_for(std::string_view text) {
  std::string prelude = "#include <emulation/prelude.cuh>\n";
  const auto is_present = [&](std::string_view sign) { return contains(text, sign); };
  if (is_present("_VER")) {
    static const std::string macros = version_macros();
    prelude += macros;
  }
  for (const OptionalPart& part : optional_parts) {
    if (std::ranges::any_of(split(part.signs, ' '), is_present)) {
      prelude += fmt::format("#include <emulation/{}>\n", part.file);
    }
  }
  for (const std::string_view name : split(standard_headers, ' ')) {
    if (is_present(fmt::format("<{}>", name)) || is_present(fmt::format("cuda/std/{}", name))) {
      prelude += fmt::format("#include <{}>\n", name);
    }
  }
  return prelude;
}

}  // namespace tuner::cpu
