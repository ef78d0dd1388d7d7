// Most of these kernels check themselves with assert().
#include <doctest/doctest.h>

#include "tests/device/rig.hpp"
#include "tuner/backend/cpu/cpu_device.hpp"

namespace tuner::test {
namespace {

// With whole warps, partial ones, and one thread alone.
std::vector<Geometry> awkward_blocks() {
  constexpr std::int64_t shared_bytes = 4096;
  return {geometry(3, 1, shared_bytes),
          geometry(70, 33, shared_bytes),
          geometry(3, 1024, shared_bytes),
          {.grid = {2, 2, 2}, .block = {5, 7, 3}, .shared_bytes = shared_bytes}};
}

constexpr const char* ranks = R"(
  #define RANK ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
  #define COUNT (blockDim.x * blockDim.y * blockDim.z)
  #define LANE (RANK % 32)
  #define ALL 0xffffffff
)";

Program with_ranks(const std::string& source, const std::vector<std::string>& kernels) {
  return program_of(ranks + source, kernels);
}

}  // namespace

TEST_CASE("barriers order a block's threads, however many have ended") {
  Program program = with_ranks(R"(
    #include "dynamic.h"
    __global__ void rotate() {
      static __shared__ unsigned values[1024];
      unsigned own = RANK + blockIdx.x;
      for (int turn = 0; turn < 3; ++turn) {
        values[RANK] = own;
        __syncthreads();
        own = values[(RANK + 1) % COUNT];
        __syncthreads();
      }
      assert(own == (RANK + 3) % COUNT + blockIdx.x);
    }
    __global__ void leave() {
      if (RANK % 3 == 0) return;
      assert(__syncthreads_count(1) == COUNT - (COUNT + 2) / 3);
      if (RANK % 3 == 1) return;
      assert(__syncthreads_count(RANK == 2) == 1 && __syncthreads_and(RANK % 3 == 2));
      assert(__syncthreads_or(RANK == 2) && !__syncthreads_and(RANK > 2) && !__syncthreads_or(0));
    }
    extern __shared__ int at_file_scope[];
    namespace { __global__ void spellings() {
      __shared__ extern volatile unsigned words[];
      words[RANK] = RANK;
      __syncthreads();
      assert(at_file_scope[COUNT - 1] == COUNT - 1 && dynamic<int>()[COUNT / 2] == COUNT / 2);
    } }
    __global__ void garbage() {
      __shared__ float fixed[3];
      if (RANK != 0) return;
      assert(isnan(fixed[blockIdx.x % 3]) && isnan(dynamic<double>()[511]));
      fixed[0] = fixed[1] = fixed[2] = dynamic<double>()[511] = 0;
    }
    __global__ void polling() {
      __shared__ volatile unsigned turn;
      if (RANK == 0) turn = min(COUNT, 40) - 1;
      __syncthreads();
      if (RANK >= 40) return;
      while (turn != RANK) __nanosleep(20);
      turn = RANK - 1;
    })",
                               {"rotate", "leave", "spellings", "garbage", "polling"});
  program.headers = {{"dynamic.h", R"(
    #define DYNAMIC(name) extern __shared__ __align__(16) unsigned char name[]
    template <class T> __device__ T* dynamic() { DYNAMIC(raw); return (T*)raw; })"}};
  CHECK(failure_of(program, awkward_blocks()) == "");
}

TEST_CASE("warp operations heed masks, widths and missing lanes") {
  const Program program = with_ranks(R"(
    __global__ void votes() {
      const unsigned count = min(32u, COUNT - (RANK - LANE)), present = ALL >> (32 - count);
      assert(__activemask() == present);
      assert(__ballot_sync(ALL, LANE % 2) == (present & 0xaaaaaaaa));
      assert(__all_sync(ALL, 1) && __any_sync(ALL, LANE == 0) && !__any_sync(ALL, 0));
      assert(__match_any_sync(ALL, LANE / 4 * 1e10) == (present & 15u << LANE / 4 * 4));
      int same;
      assert(__match_all_sync(present, 7, &same) == present && same);
      assert(__reduce_add_sync(ALL, LANE) == count * (count - 1) / 2);
      assert(__reduce_min_sync(ALL, -int(LANE)) == 1 - int(count));
      assert(__reduce_max_sync(ALL, -LANE) == (count > 1 ? ALL : 0));
      assert(__reduce_or_sync(ALL, 1u << LANE) == present);
      if (LANE % 2) {
        assert(__activemask() == (present & 0xaaaaaaaa));
      } else {
        assert(__activemask() == (present & 0x55555555));
      }
    }
    __global__ void shuffles() {
      if (RANK >= COUNT / 32 * 32) return;
      const unsigned lane = LANE, rank = RANK;
      assert(__shfl_sync(ALL, rank, -1, 8) == (rank | 7));
      assert(__shfl_up_sync(ALL, rank * 1e10, 3, 16) == (lane % 16 < 3 ? rank : rank - 3) * 1e10);
      assert(__shfl_down_sync(ALL, rank, 5) == (lane < 27 ? rank + 5 : rank));
      assert(__shfl_xor_sync(ALL, rank, 4, 4) == (lane & 4 ? rank - 4 : rank));
      // Parts of a warp go their own ways and meet again.
      unsigned value = rank;
      if (lane >= 16) for (int i = 0; i < 3; ++i) value = __shfl_xor_sync(0xffff0000, value, 1);
      if (lane < 4) value = __shfl_sync(15, value, 2);
      value = __shfl_xor_sync(ALL, value, 16);
      assert(value == (lane < 16 ? rank ^ 17 : lane < 20 ? rank - lane + 2 : rank - 16));
      __shared__ unsigned seen[1024];
      seen[rank] = rank;
      __syncwarp();
      assert(seen[rank ^ 31] == (rank ^ 31));
      if (lane == 31) return;
      assert(isnan(__shfl_sync(ALL, 1.f, 31)));
    })",
                                     {"votes", "shuffles"});
  CHECK(failure_of(program, awkward_blocks()) == "");
}

TEST_CASE("cooperative groups partition, reduce and scan") {
  const Program program = with_ranks(R"(
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    __device__ unsigned synced_size(cg::thread_group group) { group.sync(); return group.size(); }
    __global__ void k() {
      cg::thread_block block = cg::this_thread_block();
      cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
      auto tile = cg::tiled_partition<8>(warp);
      assert(block.thread_rank() == RANK && warp.meta_group_rank() == RANK / 32);
      assert(synced_size(block) == COUNT && synced_size(cg::tiled_partition(block, 4)) == 4);
      assert(tile.meta_group_size() == 4 && tile.shfl(RANK, 7) == (RANK | 7));
      assert(tile.ballot(LANE % 8 == 1) == 2 && tile.shfl_down(LANE % 8, 7) == (LANE % 8 ?: 7));
      assert(cg::reduce(warp, LANE, cg::plus<unsigned>()) == 496);
      assert(cg::reduce(tile, float(RANK), cg::greater<float>()) == (RANK | 7));
      assert(cg::exclusive_scan(tile, 2) == LANE % 8 * 2);
      assert(cg::labeled_partition(warp, LANE % 4).shfl(LANE, 1) == 4 + LANE % 4);
      if (LANE % 3 == 0) {
        auto active = cg::coalesced_threads();
        assert(active.size() == 11 && cg::inclusive_scan(active, 1) == LANE / 3 + 1);
      }
      cg::sync(block);
    })",
                                     {"k"});
  CHECK(failure_of(program, {geometry(2, 96), {.block = {16, 4, 1}}}) == "");
}

TEST_CASE("all blocks of a cooperative launch are alive at once") {
  const Program program = program_of(R"(
    #include <cooperative_groups.h>
    __device__ unsigned arrived;
    __global__ void k() {
      auto grid = cooperative_groups::this_grid();
      __shared__ unsigned own;
      own = blockIdx.x;
      for (unsigned round = 1; round <= 3; ++round) {
        atomicAdd(&arrived, 1);
        grid.sync();
        assert(arrived == round * grid.size() && own == blockIdx.x);
        grid.sync();
      }
      if (grid.thread_rank() == 0) arrived = 0;
    })");
  const auto cooperative = [](std::int64_t blocks) {
    return Geometry{.grid = {blocks, 1, 1}, .block = {40, 1, 1}, .cooperative = true};
  };
  CHECK(failure_of(program, {cooperative(1), cooperative(3 * cpu_info().sm_count)}) == "");
  CHECK(has(failure_of(program, {geometry(1, 1)}), "with cooperative"));
}

TEST_CASE("atomics lose no update between blocks on different cores") {
  Rig rig(program_of(R"(
    __global__ void k(int* counts, float* single, double* wide) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      atomicAdd(&counts[0], 1);
      atomicSub_system(&counts[1], 2);
      atomicMax(&counts[2], i);
      atomicMin(&counts[3], -i);
      atomicInc((unsigned*)&counts[4], 6);
      atomicDec((unsigned*)&counts[5], 6);
      atomicOr(&counts[6], 1 << i % 8);
      while (atomicCAS(&counts[7], 0, 1) != 0) {}
      counts[8] += 1;
      __threadfence();
      atomicExch(&counts[7], 0);
      atomicAdd(single, 1);
      atomicAdd(wide, 0.5f);
    })"));
  const Address counts = rig.buffer(std::vector<int>(9));
  const Address single = rig.buffer<float>({0});
  const Address wide = rig.buffer<double>({0});
  rig.launch(0, geometry(1000, 100), counts, single, wide);
  const std::vector<int> expected = {100'000, -200'000, 99'999, -99'999, 5, 2, 255, 0, 100'000};
  CHECK((rig.read<int>(counts, 9) == expected));
  CHECK(rig.read<float>(single, 1)[0] == 100'000);
  CHECK(rig.read<double>(wide, 1)[0] == 50'000);
}

}  // namespace tuner::test
