#include <doctest/doctest.h>

#include "tuner/backend/backend.hpp"
#include "tuner/capture/infer/formula_fit.hpp"
#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/capture/replay/ptx_access.hpp"
#include "tuner/capture/replay/traced_program.hpp"
#include "tuner/support/embedded_file.hpp"
#include "tuner/support/files.hpp"

namespace tuner {
std::span<const EmbeddedFile> capture_device_code();
}

namespace tuner::capture {
namespace {

std::optional<Access> access_of(const std::string& instruction) {
  return AccessReader().read({ptx::Statement::Kind::instruction, instruction});
}

bool has_range(const std::string& instruction, const std::string& code) {
  return access_of(instruction).value_or(Access{}).range_code.find(code) != std::string::npos;
}

}  // namespace

TEST_CASE("a kernel is named as in its source, with or without scopes and template arguments") {
  const std::string symbol = "_ZN3ops41_GLOBAL__N__87a2b154_4_a_cu_348acf1c_51945scaleIfLi4EEEvPT_";
  CHECK(source_name(symbol) == "ops::scale<float, 4>");
  for (const char* name : {"scale", "ops::scale", "scale<float,4>"}) CHECK(is_named(symbol, name));
  for (const char* name : {"cale", "ops", "scale<float,2>"}) CHECK_FALSE(is_named(symbol, name));
}

TEST_CASE("a name has no return type, and a function among its arguments no parameters") {
  CHECK(source_name("_Z5fusedIfLi8EENSt9enable_ifIXgtT0_Li0EEvE4typeEPT_") == "fused<float, 8>");
  CHECK(source_name("_Z3actIXadL_Z4relufEELi2EEvPf") == "act<&relu, 2>");
  CHECK(source_name("_Z3actIXadL_Z4reluIfET_S1_EEEvPf") == "act<&relu<float>>");
  CHECK(parameter_list("_Z3actIXadL_Z4relufEELi2EEvPf") == "(float*)");
}

TEST_CASE("the stand-ins for PyTorch's types compare, under PyTorch's own flags") {
  const TemporaryFolder folder;
  const Binary binary =
      cuda_backend()
          .make_compiler(folder.path())
          ->compile(
              {.source =
                   std::string(embedded_text(capture_device_code(), "pytorch_types.cuh")) + R"(
          template <class T> __global__ void k(T* x) {
            if (x[0] > x[1] || x[0] == 0 || 0.5f <= x[1] || x[2] != 1.0) x[0] = x[1] * 2;
          })",
               .options = {"--gpu-architecture=sm_80", "-D__CUDA_NO_HALF_CONVERSIONS__",
                           "-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__"},
               .kernels = {"k<c10::Half>", "k<c10::BFloat16>"}});
  CHECK_MESSAGE(binary.ok, binary.log);
}

TEST_CASE("the bytes of each kind of access are known") {
  CHECK(has_range("ld.global.nc.L2::128B.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1+-16];",
                  "%rd1, -16;\nmov.u32 %tuner_bytes, 16;"));
  CHECK(has_range("@!%p2 red.add.noftz.bf16x2 [%rd1], %r1;", "@%p2 bra"));
  CHECK(has_range("red.add.noftz.bf16x2 [%rd1], %r1;", "%tuner_bytes, 4;"));
  CHECK(has_range("cp.async.cg.shared.global [%r1], [%rd2], 16, %r3;",
                  "%rd2, 0;\nmov.u32 %tuner_bytes, %r3;"));
  CHECK(has_range("cp.async.ca.shared.global [%r1], [%rd2], 8, %p3;", "%tuner_bytes, 0, 8, %p3;"));
  CHECK(has_range("cp.async.bulk.global.shared::cta.bulk_group [%rd1], [%r2], %r3;",
                  "%rd1, 0;\nmov.u32 %tuner_bytes, %r3;"));
  CHECK(has_range("wmma.load.a.sync.aligned.col.m32n8k16.global.f16 {%r1}, [%rd1], %r9;",
                  "%tuner_c, 16; selp.u32 %tuner_bytes, 64,"));
  CHECK_FALSE(access_of("st.shared.f32 [%r1], %f1;"));
  CHECK_FALSE(access_of("ld.param.u64 %rd1, [k_param_0];"));
  CHECK_FALSE(access_of("cp.async.bulk.prefetch.L2.global [%rd1], 64;"));
}

TEST_CASE("a traced kernel assembles") {
  const TemporaryFolder folder;
  const auto compiler = cuda_backend().make_compiler(folder.path());
  const Binary binary = compiler->compile({.source = R"source(
    __device__ float table[4];
    __device__ float unused[4];
    __device__ __noinline__ float load(const float* at) { return *at; }
    __global__ void k(float* x, const void* map, int n) {
      __shared__ float4 tile[8];
      const unsigned to = __cvta_generic_to_shared(tile);
      asm volatile("{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, p; }" :: "r"(to), "l"(x), "r"(n));
      asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" :: "l"(map), "r"(n), "r"(to));
      asm volatile("wmma.store.d.sync.aligned.row.m8n8k4.global.f64 [%0], {%1, %1}, %2;" :: "l"(x), "d"(1.0), "r"(n));
      atomicAdd(x, load(x + n) + table[1]);
    })source",
                                           .options = {"--gpu-architecture=sm_90"},
                                           .kernels = {"k"},
                                           .wants_ptx = true});
  REQUIRE_MESSAGE(binary.ok, binary.log);
  const KernelPtx ptx(binary.ptx, binary.kernels[0].symbol);
  CHECK(ptx.variables() == std::vector<std::string>{"table"});
  std::size_t sites = 0;
  Program traced = ptx.traced(32, sites);
  traced.options = {"--gpu-architecture=sm_90"};
  const Binary assembled = compiler->compile(traced);
  CHECK_MESSAGE(assembled.ok, assembled.log);
  CHECK(sites >= 5);
}

TEST_CASE("in one launch, equal sizes go to different axes, and vectors divide a size") {
  FormulaFitter fitter;
  fitter.add({"width", {4096}});
  fitter.add({"height", {4096}});
  CHECK(fitter.quotient({256}, {16}, "TILE", 1) == "ceil_div(width, TILE)");
  CHECK(fitter.quotient({256}, {16}, "TILE", 1) == "ceil_div(height, TILE)");
  CHECK(fitter.formula({{2048}, {2048}}).value_or(Fitted{}).text == "ceil_div(width, 2)");
}

TEST_CASE("formulas hold in every launch") {
  FormulaFitter fitter;
  fitter.add({"rows", {64, 64, 10}});
  fitter.add({"cols", {64, 100, 7}});
  const auto formula = [&](const Series& values) {
    return fitter.formula({values, values}).value_or(Fitted{}).text;
  };
  CHECK(formula({4096, 6400, 70}) == "rows * cols");
  CHECK(formula({65, 65, 11}) == "rows + 1");
  CHECK(formula({4356, 6732, 108}) == "(rows + 2) * (cols + 2)");
  CHECK(formula({192, 300, 21}) == "3 * cols");
  CHECK(formula({2, 4, 1}) == "ceil_div(cols, 32)");
  CHECK(formula({9, 9, 9}) == "9");
  CHECK(formula({5, 3, 1000}).empty());
  CHECK(fitter.quotient({8, 13, 1}, {256, 256, 128}, "BLOCK", 1) ==
        "ceil_div(rows * cols, BLOCK * 2)");
  CHECK(fitter.quotient({20, 20, 3}, {1, 1, 1}, "", 24) == "min(ceil_div(rows * cols, 24), 20)");
}

}  // namespace tuner::capture
