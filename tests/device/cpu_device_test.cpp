#include "tuner/backend/cpu/cpu_device.hpp"

#include <doctest/doctest.h>

#include <array>
#include <fstream>
#include <numeric>

#include "tests/device/rig.hpp"

namespace tuner::test {
namespace {

using Kind = DeviceError::Kind;

int mapped_modules() {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) count += has(line, "tuner-module") ? 1 : 0;
  return count;
}

template <class Work>
std::string refusal_of(Kind kind, Work work) {
  try {
    work();
  } catch (const DeviceError& error) {
    return error.kind() == kind ? error.what() : "another kind";
  }
  return "no error";
}

}  // namespace

TEST_CASE("the cpu describes itself with a GPU's limits") {
  const DeviceInfo info = cpu_info();
  CHECK(info.is_cpu());
  CHECK(!info.name.empty());
  CHECK(info.arch == 0);
  CHECK(info.sm_count >= 1);
  CHECK(info.l2_bytes >= info.sm_count * 65536);
  CHECK(info.shared_bytes_per_block == 227 * 1024);
  CHECK(open_cpu_device()->free_bytes() <= static_cast<std::size_t>(info.memory_bytes));
}

TEST_CASE("every thread of a three-dimensional grid runs once, with its own arguments") {
  Rig rig(program_of(R"(
    struct Step { char unused; double by; };
    __global__ void k(int* out, const __grid_constant__ Step step, float4 v, int own) {
      size_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      size_t i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x +
                 threadIdx.x;
      own += i;
      out[i] += own * step.by + v.w;
    })"));
  struct Step {
    char unused;
    double by;
  };
  constexpr std::size_t count = std::size_t{13} * 7 * 5 * 3 * 4 * 2;
  const Address out = rig.buffer(std::vector<int>(count));
  rig.launch(0, {.grid = {13, 7, 5}, .block = {3, 4, 2}}, out, Step{0, 1},
             std::array<float, 4>{0, 0, 0, 2}, 5);
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 7);
  CHECK((rig.read<int>(out, count) == expected));
}

TEST_CASE("each module has its own variables, and unloading leaves nothing mapped") {
  Program program = program_of(R"(
    __constant__ int filter[3];
    namespace counts { static __device__ int calls = 10; }
    template <class T> __device__ int& state() { static int value; return value; }
    __global__ void k(int* out) { *out = filter[2] + ++counts::calls + ++state<int>(); })");
  program.variables = {"filter", "counts::calls"};
  const Binary binary = compile(program);
  REQUIRE_MESSAGE(binary.ok, binary.log);
  for (int round = 0; round < 3; ++round) {
    Rig first(binary);
    Rig second(binary);
    const Range filter = first.module().variable(binary.variables[0]);
    CHECK(filter.bytes == 12);
    first.device().copy(filter.begin, {first.buffer<int>({0, 0, 100}), 12});
    const Address out = first.buffer<int>({0});
    first.launch(0, geometry(1, 1), out);
    CHECK(first.read<int>(out, 1)[0] == 112);
    second.launch(0, geometry(1, 1), out);
    CHECK(first.read<int>(out, 1)[0] == 12);
    CHECK(mapped_modules() > 0);
  }
  CHECK(mapped_modules() == 0);
}

TEST_CASE("a launch beyond a GPU's limits is refused, and the device goes on") {
  Rig rig(program_of(R"(
    __global__ void plain() {}
    template <int N> __global__ void __launch_bounds__(N > 64 ? 2 * N : N, 2) bounded() {}
    __global__ void sharing(int* out) {
      __shared__ int fixed[256];
      extern __shared__ int rest[];
      fixed[threadIdx.x] = 1;
      rest[226 * 256 - 1] = 2;
      *out = fixed[0] + rest[226 * 256 - 1];
    })",
                     {"plain", "bounded<96>", "sharing"}));
  const auto refusal = [&](std::size_t kernel, const Geometry& shape, auto... arguments) {
    return refusal_of(Kind::refused, [&] { rig.launch(kernel, shape, arguments...); });
  };
  CHECK(has(refusal(0, geometry(0, 1)), "grid.x is 0"));
  CHECK(has(refusal(0, geometry(1LL << 31, 1)), "grid.x is 2147483648"));
  CHECK(has(refusal(0, {.grid = {1, 65536, 1}}), "grid.y"));
  CHECK(has(refusal(0, {.block = {1, 1, 65}}), "block.z"));
  CHECK(has(refusal(0, {.block = {32, 33, 1}}), "1056 threads"));
  CHECK(has(refusal(0, {.grid = {1 << 20, 1, 1}, .cooperative = true}), "cooperative"));
  CHECK(has(refusal(0, geometry(1, 1), 1), "takes 0 arguments"));
  CHECK(has(refusal(1, geometry(1, 193)), "__launch_bounds__ allows 192"));
  CHECK(refusal(1, geometry(1, 192)) == "no error");
  const Address out = rig.buffer<int>({0});
  CHECK(has(refusal(2, geometry(1, 1, 226 * 1024 + 1), out), "room for 231424"));
  rig.launch(2, geometry(1, 1, 226 * 1024), out);
  CHECK(rig.read<int>(out, 1)[0] == 3);
}

TEST_CASE("what is not a module of the cpu device is refused") {
  const auto device = open_cpu_device();
  CHECK(has(refusal_of(Kind::refused, [&] { device->load("\177ELF"); }), "not made for"));
}

TEST_CASE("more memory than the machine has is out_of_memory") {
  const auto device = open_cpu_device();
  const std::size_t bytes = device->info().memory_bytes + 1;
  CHECK(has(refusal_of(Kind::out_of_memory, [&] { device->allocate(bytes); }), "are free"));
  CHECK(device->allocate(0)->range().bytes > 0);
}

TEST_CASE("fill and copy reach every byte of a range and none beyond it") {
  const auto device = open_cpu_device();
  const std::string pattern = "abcdefghijkl";
  for (const std::size_t count : {0, 1, 5, 4099, 400'001}) {
    const std::size_t bytes = count * pattern.size();
    const auto first = device->allocate(bytes + 2);
    const auto second = device->allocate(bytes + 2);
    device->fill(second->range(), "..");
    device->fill({first->range().begin, bytes}, pattern);
    device->copy(second->range().begin + 1, {first->range().begin, bytes});
    std::string expected = ".";
    for (std::size_t i = 0; i < count; ++i) expected += pattern;
    CHECK((device->download({second->range().begin, bytes + 2}) == expected + '.'));
    CHECK(device->download({first->range().begin + bytes, 1})[0] == 0);
  }
}

}  // namespace tuner::test
