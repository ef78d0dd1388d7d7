#include "tuner/workers/device/tensor_benchmarks.hpp"

#include <doctest/doctest.h>

#include "tuner/backend/cuda/nvrtc/nvrtc_compiler.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/support/files.hpp"

namespace tuner {

TEST_CASE("each architecture gets the tensor benchmarks that it is said to have") {
  const TemporaryFolder folder;
  const auto compiler = make_nvrtc_compiler(folder.path());
  const Toolkit toolkit = find_toolkit();
  const int of_ada = toolkit.major == 12 && toolkit.minor < 4 ? 3 : 4;
  for (const auto& [arch, count] : {std::pair(75, 1), {80, 3}, {89, of_ada}, {90, 4}}) {
    const Binary binary = compiler->compile(tensor_benchmarks_program(arch));
    REQUIRE_MESSAGE(binary.ok, binary.log);
    int found = 0;
    for (const Precision precision : precisions) {
      if (has_tensor_benchmark(arch, precision))
        found += binary.image.find(tensor_benchmark_name(precision)) != std::string::npos ? 1 : 0;
    }
    CHECK(found == count);
  }
}

}  // namespace tuner
