#include "tuner/backend/cpu/host_compiler.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/device/rig.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/files.hpp"

namespace tuner::test {
namespace {

namespace fs = std::filesystem;

class CompilerSetting {
 public:
  explicit CompilerSetting(const std::string& command) {
    if (const char* value = std::getenv("CXX")) earlier_ = value;
    setenv("CXX", command.c_str(), 1);
  }
  ~CompilerSetting() { setenv("CXX", earlier_.c_str(), 1); }
  CompilerSetting(const CompilerSetting&) = delete;
  CompilerSetting& operator=(const CompilerSetting&) = delete;

 private:
  std::string earlier_;
};

// With a compiler that tells its version, and otherwise runs `script`.
Binary compile_with_script(const std::string& script) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "compiler.sh";
  write_file(path, "[ \"$1\" = --version ] && echo 'c++ (Some 1.2-3) 12.3.0' && exit\n" + script);
  const CompilerSetting setting("sh " + path.string());
  CHECK(host_compiler_version() == "g++ 12.3.0");
  return make_host_compiler(folder.path())->compile(program_of("__global__ void k() {}"));
}

std::string log_of(const std::string& source) { return compile(program_of(source)).log; }

}  // namespace

TEST_CASE("kernels of every kind are found, and types come back as CUDA names them") {
  Program program = program_of(R"(
    #include <cuda_bf16.h>
    namespace ops::detail { template <class T, int N> __global__ void scale(T*) {} }
    template __global__ void ops::detail::scale<float, 2>(float*);
    static __global__ void hidden(const float4* __restrict__, size_t) {}
    extern "C" __global__ void plain(half2, nv_bfloat16*) {}
    namespace v0 { constexpr auto pointer = &hidden; }
    template <class T, size_t> struct Sized {};
  )",
                               {"ops::detail::scale<float, 2>", "plain"});
  program.kernels.emplace_back("v0::pointer");
  program.types = {"decltype(hidden)", "decltype(&plain)", "Sized<Sized<half, 2>, 8>"};
  const Binary binary = compile(program);
  REQUIRE_MESSAGE(binary.ok, binary.log);
  CHECK(binary.kernels.size() == 3);
  CHECK(binary.kernels[0].identity != binary.kernels[1].identity);
  CHECK(binary.types[0] == "void (float4 const*, unsigned long)");
  CHECK(binary.types[1] == "void (*)(__half2, __nv_bfloat16*)");
  CHECK(binary.types[2] == "Sized<Sized<__half, 2ul>, 8ul>");
}

TEST_CASE("each kernel reports its own shared memory and launch bounds") {
  const Binary binary = compile(program_of(R"(
    #define BOUNDED(threads) __launch_bounds__( \
        threads)
    __shared__ int common[10];
    __device__ void helper(int* out) { __shared__ int own[100]; own[*out] = 1; *out = own[1]; }
    __global__ void BOUNDED(64 << 1) both(int* out) { helper(out); common[*out] = 1; }
    BOUNDED(32) __global__ void none(int* out);
    __global__ void other(int* out) { *out = common[*out]; }
    __global__ void none(int* out) { *out = 0; })",
                                           {"both", "other", "none"}));
  REQUIRE_MESSAGE(binary.ok, binary.log);
  CHECK(binary.kernels[0].shared_bytes == 440);
  CHECK(binary.kernels[0].max_threads == 128);
  CHECK(binary.kernels[1].shared_bytes == 40);
  CHECK(binary.kernels[1].max_threads == 0);
  CHECK(binary.kernels[2].shared_bytes == 0);
  CHECK(has(log_of("__global__ void k(int i) { __shared__ volatile char s[49153]; s[i] = 1; }"),
            "too much shared memory: 49,153 bytes"));
}

TEST_CASE("identity follows the code, and neither unused macros nor the folder") {
  Program program = program_of("__global__ void k(float4* out) { out[VALUE].x = 1; }");
  program.options = {"-DVALUE=1"};
  const std::string identity = compile(program).kernels.at(0).identity;

  const TemporaryFolder folder;
  auto compiler = make_host_compiler(folder.path() / "a b");
  const auto count_files = [&] {
    return std::distance(fs::recursive_directory_iterator(folder.path()), {});
  };
  const auto files = count_files();
  program.options = {"--define-macro",    "VALUE",   "-Dx2=7", "-Ux2",
                     "--maxrregcount=32", "-Xptxas", "-v",     "-lineinfo"};
  program.source = "#define UNUSED 3\n" + program.source;
  CHECK(compiler->compile(program).kernels.at(0).identity == identity);
  program.options = {"-D", "VALUE=2"};
  CHECK(compiler->compile(program).kernels.at(0).identity != identity);
  CHECK(count_files() == files);
  compiler.reset();
  CHECK(count_files() == 1);
}

TEST_CASE("options are NVRTC's") {
  Program program = program_of(R"(
    static_assert(__cplusplus > 201703L && size == 3);
    __global__ void k() {
      volatile float x = 1 + 0x1p-12f, tiny = 1e-40f;
      assert(x * x - 1 == 0x1p-11f && tiny * 2 > 0 && isnan(x * 0 / (x - x)));
    })");
  program.options = {"--std=c++20", "-Dsize=3", "--use_fast_math", "--fmad=false"};
  CHECK(failure_of(program, {geometry(1, 1)}) == "");
  for (const char* option : {"-O3", "-fplugin=x", "--fmad=maybe", "-std=c++99", "-D", "x.cu", ""}) {
    program.options = {option};
    CHECK(compile(program).log ==
          "error: unrecognized option or value: '" + std::string(option) + "'\n");
  }
}

TEST_CASE("errors point at the user's lines, and nothing else is in the log") {
  CHECK(log_of("__global__ void k() {\n\tint a  =  b;\n}").starts_with("kernel.cu:2:12: error: "));
  CHECK(log_of("__global__ void __launch_bounds__(1) k() {  int a  =  b; }")
            .starts_with("kernel.cu:1:55: error: "));
  const std::string log = log_of("__global__ void k(int3* p) {\n  atomicAdd(p, *p);\n}");
  CHECK(log.starts_with("kernel.cu:2:"));
  CHECK(!has(log, "tuner-cpu-include"));
  CHECK(log_of("__device__ void f(int);\n__global__ void k() { f(1); }") ==
        "error: 'f(int)' is used but never defined\n");
}

TEST_CASE("headers are found by name, whatever it is") {
  Program program = program_of("#include \"../up/a b.h\"\n  # include </nowhere/c.h>\n");
  program.headers = {{"../up/a b.h", "\xEF\xBB\xBF#pragma once\r\n#include \"next.h\"\r\n"},
                     {"../up/next.h", "__device__ int f() { return 1; }"},
                     {"/nowhere/c.h", "#include \"../up/a b.h\"\n__global__ void k() { f(1); }"}};
  CHECK(compile(program).log.starts_with("/nowhere/c.h:2:"));
}

TEST_CASE("what the cpu device cannot run is named at the user's line") {
  CHECK(log_of(R"(#define READ(x) asm volatile("mov.u32 %0, %%laneid;" : "=r"(x))
    __global__ void k(int* out) {
      READ(*out);
    })") == "kernel.cu:3:7: error: the cpu device cannot run inline PTX (asm); use a GPU\n");
  CHECK(log_of("\n#include <mma.h>") ==
        "kernel.cu:2:2: error: the cpu device cannot run tensor cores (mma.h); use a GPU\n");
  CHECK(has(log_of("#include <cub/cub.cuh>"), "cannot run CUB"));
  CHECK(has(log_of("__global__ void k(cudaTextureObject_t) {}"), "1:1: error: the cpu device"));
  CHECK(has(log_of("__global__ void __cluster_dims__(2) k() {}"), "cannot run thread block clu"));
}

TEST_CASE("what a kernel does not run may be anything") {
  CHECK(log_of(R"x(
    #if __CUDA_ARCH__ >= 900 || defined(__CUDACC_RTC__)
    #include <mma.h>
    __global__ void __cluster_dims__(2) other() { asm("exit;"); }
    #endif
    __device__ void unused() { asm("exit;"); }
    template <bool ptx> __device__ void choose() { if constexpr (ptx) __asm__("exit;"); }
    __global__ void k(float x) {  // No asm("exit;") or tex2D.
      printf("asm(\"exit;\") %d %c %s", 1'000, '"', R"(" tex2D)");
      asm volatile("" ::: "memory");
      asm volatile("" : "+f"(x));
      choose<false>();
    })x") == "");
}

TEST_CASE("a compiler that dies is the program's failure, and a full disk the machine's") {
  CHECK(has(compile_with_script("kill -KILL $$").log, "ended by signal 9"));
  CHECK(has(compile_with_script("echo strange; exit 4").log, "strange"));
  CHECK_THROWS_AS(compile_with_script("echo 'x.o: No space left on device'; exit 1"), Unavailable);
  const CompilerSetting setting("/no/such/compiler -O2");
  CHECK_THROWS_AS(host_compiler_version(), Unavailable);
}

}  // namespace tuner::test
