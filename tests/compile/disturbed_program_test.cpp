// The altered copy of a variant, as far as it can be checked without a GPU.

#include "tuner/backend/cuda/disturbed_program.hpp"

#include <doctest/doctest.h>

#include "tuner/backend/cuda/nvrtc/nvrtc_compiler.hpp"
#include "tuner/backend/cuda/ptx.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/support/files.hpp"

namespace tuner {
namespace {

// Of a template without params. It is checked to compile.
std::optional<std::string> altered_source(const std::string& text) {
  const Template kt = parse_text(text, "t.kt");
  const Problem problem;
  const Configuration configuration;
  const Instance instance{kt, problem, configuration};
  const TemporaryFolder folder;
  const auto compiler = make_nvrtc_compiler(folder.path());
  Program program = program_alone(instance, "sm_90a");
  program.wants_ptx = true;
  const Binary original = compiler->compile(program);
  REQUIRE_MESSAGE(original.ok, original.log);
  const Variant variant{.ptx = original.ptx,
                        .interface = interfaces_in(original, {&instance, 1}, kt.launches).front()};
  const auto altered = disturbed_program(instance, variant, "sm_90a");
  if (!altered) return std::nullopt;
  const Binary binary = compiler->compile(*altered);
  REQUIRE_MESSAGE(binary.ok, binary.log);
  CHECK(binary.image.find(original.kernels.front().symbol) != std::string::npos);
  return altered->source;
}

std::string kernel_with(const std::string& body) {
  return "#pragma tuner out int y[64]\n#pragma tuner launch k<<<1, 64>>>(y)\n"
         "__global__ void k(int* y) { const int t = threadIdx.x; " +
         body + " }\n";
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  const std::size_t at = text.find(part);
  return at == std::string_view::npos ? 0 : 1 + occurrences(text.substr(at + 1), part);
}

TEST_CASE("threads that have nothing to do with each other cost no compile") {
  CHECK_FALSE(altered_source(kernel_with("y[t] = t;")));
  CHECK(altered_source(kernel_with("y[t] = t; if (false) __syncthreads();")));
  CHECK(altered_source(kernel_with("atomicAdd(y, t);")));
}

TEST_CASE("threads pause at the start, before a row of shared stores and after each barrier") {
  const auto source = altered_source(kernel_with(R"(
      __shared__ int s[128]; extern __shared__ int d[];
      s[t] = t; s[t + 64] = t; d[t] = t; asm volatile("bar.sync 3;" ::: "memory");
      y[t] = s[t * 2] + d[t ^ 1];)"));
  REQUIRE(source);
  CHECK(occurrences(*source, "nanosleep") == 3);
  CHECK(occurrences(*source, "mov.u32 %tuner_end, 512;") == 1);
  CHECK(occurrences(*source, "mov.u32 %tuner_end, %dynamic_smem_size;") == 1);
}

TEST_CASE("a warp is joined before a barrier that its lanes may reach apart") {
  const auto source = altered_source(kernel_with(R"(
      asm volatile("{ .reg .pred p; setp.lt.s32 p, %0, 32; @p barrier.sync 1, 32; }" :: "r"(t));
      __syncthreads(); y[t] = t;)"));
  REQUIRE(source);
  CHECK(occurrences(*source, "bar.warp.sync") == 1);
  CHECK(occurrences(*source, "@p bar.warp.sync -1;") == 1);
}

TEST_CASE("libraries, inline PTX, calls and register limits survive the alteration") {
  std::size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(TUNER_SYNCHRONIZED)) {
    INFO(file.path().string());
    const auto source = altered_source(read_file(file.path(), 1 << 20));
    REQUIRE(source);
    if (file.path().stem() == "functions") CHECK(occurrences(*source, "tuner_filled:") == 3);
    if (file.path().stem() == "tensor_cores")
      CHECK(occurrences(*source, "bar.warp.sync -1;\nwmma.mma") == 1);
    ++count;
  }
  CHECK(count > 0);
}

TEST_CASE("full debugging information is left out") {
  CHECK(altered_source("#pragma tuner options -G\n" +
                       kernel_with("__shared__ int s[64]; s[t] = t; __syncthreads(); y[t] = *s;")));
}

TEST_CASE("a shared variable's size is its type's times its extents") {
  const auto bytes = [](const char* text) {
    return ptx::shared_variable_in(*ptx::parse(text).at(0).declaration).value().bytes;
  };
  CHECK(bytes(".weak .shared .align 8 .f64 one;") == 8);
  CHECK(bytes(".shared .align 2 .b16 table[3][5]; // .shared .b8 other[9];") == 30);
  CHECK(bytes(".extern .shared .align 16 .b8 rest[];") == std::nullopt);
}

}  // namespace
}  // namespace tuner
