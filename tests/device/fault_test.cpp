#include <doctest/doctest.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "tests/device/rig.hpp"
#include "tuner/backend/cpu/host_compiler.hpp"

namespace tuner::test {
namespace {

using Kind = DeviceError::Kind;

const Program& faulty_program() {
  static const Program program = program_of(
      R"(#include <cooperative_groups.h>
    __global__ void asserts(int*, int n) { assert(blockIdx.x != 2 || threadIdx.x < n); }
    __global__ void traps(int*, int) { __syncthreads(); if (threadIdx.x == 7) __trap(); }
    __global__ void misaligned(int* data, int n) { *(int4*)data = *(int4*)(data + n); }
    __global__ void misaligned_scalar(int* data, int n) { *(int*)((char*)data + n) = 1; }
    __global__ void writes(int* data, int n) { data[n] = 1; }
    __global__ void divides(int* data, int n) { *data = *data / n; }
    __device__ int deep(volatile int* n) { volatile int m = *n + 1; return deep(&m) + m; }
    __global__ void recurses(int* data, int) { __syncthreads(); *data = deep(data); }
    __global__ void writes_dynamic(int*, int n) { extern __shared__ int s[]; s[n] = 1; }
    __global__ void writes_static(int*, int n) { __shared__ volatile int s[9]; s[n] = 1; }
    __global__ void deadlocks(int*, int) { threadIdx.x < 16 ? __syncwarp() : __syncthreads(); }
    __global__ void masks_itself(int*, int) { __syncwarp(1); }
    __global__ void leaves_grid(int*, int) {
      if (blockIdx.x > 0) cooperative_groups::this_grid().sync();
    }
    __global__ void others_spin(int* data, int) {
      if (blockIdx.x == 0) while (atomicAdd(data, 0) == 0) {}
      if (blockIdx.x == 0) __trap();
      for (atomicAdd(data, 1);;) {}
    }
    __global__ void endless(int*, int n) { for (unsigned i = 0; i != n; i += 2) {} })",
      {"asserts", "traps", "misaligned", "misaligned_scalar", "writes", "divides", "recurses",
       "writes_dynamic", "writes_static", "deadlocks", "masks_itself", "leaves_grid", "others_spin",
       "endless"});
  return program;
}

// The message of the error, if it is of that kind.
std::string fault_of(Kind kind, const std::string& kernel, int n = 0,
                     const Geometry& shape = geometry(4, 64, 100)) {
  static const Binary binary = compile(faulty_program());
  if (!binary.ok) return binary.log;
  const auto& names = faulty_program().kernels;
  const auto error = error_of([&] {
    Rig rig(binary);
    rig.launch(std::ranges::find(names, '&' + kernel) - names.begin(), shape,
               rig.buffer(std::vector<int>(64)), n);
  });
  if (!error) return "no error";
  return error->kind() == kind ? error->what() : "another kind";
}

constexpr Geometry all_at_once{.grid = {3, 1, 1}, .cooperative = true};

}  // namespace

TEST_CASE("a failed assert or a trap names its place and its thread") {
  CHECK(fault_of(Kind::crashed, "asserts", 64) == "no error");
  CHECK(fault_of(Kind::crashed, "asserts", 5) ==
        "kernel.cu:2: assertion `blockIdx.x != 2 || threadIdx.x < n` failed in block (2, 0, 0), "
        "thread (5, 0, 0)");
  CHECK(fault_of(Kind::crashed, "traps", 0, geometry(1, 64)) ==
        "kernel.cu:3: __trap() in block (0, 0, 0), thread (7, 0, 0)");
}

TEST_CASE("a vector access faults unless it is aligned") {
  CHECK(fault_of(Kind::misaligned, "misaligned", 4) == "no error");
  if (host_compiler_version().starts_with("g++")) {
    CHECK(has(fault_of(Kind::misaligned, "misaligned", 2), "kernel.cu:4: misaligned address"));
  }
  CHECK(has(fault_of(Kind::misaligned, "misaligned_scalar", 2), "misaligned address"));
}

TEST_CASE("an access far outside a buffer is illegal") {
  for (const int index : {-1, 1 << 20, 2147483647, -2147483647}) {
    CHECK(has(fault_of(Kind::illegal_access, "writes", index), "illegal memory access at"));
  }
}

TEST_CASE("an overrun of shared memory is illegal, by however little") {
  CHECK(fault_of(Kind::illegal_access, "writes_dynamic", 24) == "no error");
  CHECK(has(fault_of(Kind::illegal_access, "writes_dynamic", 25),
            "byte 100 of dynamic shared memory, which has 100 bytes"));
  CHECK(has(fault_of(Kind::illegal_access, "writes_dynamic", 50'000), "illegal memory access"));
  CHECK(has(fault_of(Kind::illegal_access, "writes_dynamic", 0, geometry(1, 1)), "illegal"));
  CHECK(fault_of(Kind::illegal_access, "writes_static", 8) == "no error");
  CHECK(has(fault_of(Kind::illegal_access, "writes_static", 9), "which has 36 bytes"));
  CHECK(has(fault_of(Kind::illegal_access, "writes_static", 10'000), "illegal memory access at"));
}

TEST_CASE("endless recursion is a crash") {
  CHECK(has(fault_of(Kind::crashed, "recurses"), "stack overflow"));
}

#if defined(__x86_64__)
TEST_CASE("integer division by zero is a crash that says how a GPU differs") {
  CHECK(has(fault_of(Kind::crashed, "divides"), "a GPU would go on"));
}
#endif

TEST_CASE("threads that can never meet are a crash, not a hang") {
  CHECK(has(fault_of(Kind::crashed, "deadlocks"), "lanes 0xffff0000 wait at __syncthreads()"));
  CHECK(has(fault_of(Kind::crashed, "masks_itself"), "leaves out its caller"));
  CHECK(has(fault_of(Kind::crashed, "leaves_grid", 0, all_at_once), "deadlock"));
}

TEST_CASE("a fault is reported while other blocks still spin") {
  CHECK(has(fault_of(Kind::crashed, "others_spin", 0, all_at_once), "__trap()"));
}

TEST_CASE("an endless loop without side effects stays endless") {
  const Binary binary = compile(faulty_program());
  const auto error = error_of([&] {
    Rig rig(binary);
    std::signal(SIGPROF, [](int) { _exit(0); });
    const itimerval after_some_work{.it_value = {.tv_usec = 100'000}};
    setitimer(ITIMER_PROF, &after_some_work, nullptr);
    rig.launch(binary.kernels.size() - 1, geometry(1, 1), Address{0}, 1);
    throw DeviceError(Kind::machine, "the launch returned");
  });
  CHECK(!error);
}

}  // namespace tuner::test
