// For tensor_benchmarks.cpp. In each round, a block multiplies 128 by 256 rows of 128 bytes. The
// numbers are random, since a card's clock depends on how many bits switch.

__device__ inline unsigned random_word(unsigned seed, unsigned random_bits, unsigned set_bits) {
  seed = (seed + 1) * 0x9e3779b9;
  seed = (seed ^ seed >> 15) * 0x85ebca6b;
  return ((seed ^ seed >> 13) & random_bits) | set_bits;
}

template <int count>
__device__ void keep_work(const float (&sums)[count], float* data) {
#pragma unroll
  for (const float sum : sums)
    if (sum == 0x1p100f) *data = sum;
}

// clang-format off
#if __CUDA_ARCH__ == 900

// Of rows of 128 bytes, swizzled.
__device__ inline unsigned long long descriptor_of(const unsigned* tile) {
  return __cvta_generic_to_shared(tile) >> 4 | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
}

#define BENCHMARK(name, type, depth, transposes, random_bits, set_bits)                            \
  extern "C" __global__ void __launch_bounds__(256) name(float* data, int rounds) {                \
    __shared__ __align__(1024) unsigned tiles[(64 + 256) * 32];                                    \
    for (unsigned at = threadIdx.x; at < (64 + 256) * 32; at += 256)                               \
      tiles[at] = random_word(at, random_bits, set_bits);                                          \
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");                                   \
    __syncthreads();                                                                               \
    const unsigned long long a = descriptor_of(tiles), b = descriptor_of(tiles + 64 * 32);         \
    float sums[128] = {};                                                                          \
    _Pragma("unroll 1") for (int round = 0; round < rounds; ++round) {                             \
      asm volatile("wgmma.fence.sync.aligned;" : OPERANDS);                                        \
      _Pragma("unroll") for (int step = 0; step < 4; ++step)                                       \
        asm volatile("wgmma.mma_async.sync.aligned.m64n256k" depth ".f32." type "." type " "       \
                     REGISTERS ", %128, %129, 1, 1, 1" transposes ";"                              \
                     : OPERANDS : "l"(a + 2 * step), "l"(b + 2 * step));                           \
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;");           \
    }                                                                                              \
    asm volatile("wgmma.wait_group.sync.aligned 0;" : OPERANDS);                                   \
    keep_work(sums, data);                                                                         \
  }

#else

#if __CUDA_ARCH__ >= 800
#define STEPS 128
#define MMA(type, depth) "m16n8k" depth ".row.col.f32." type "." type ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}"
#else
#define STEPS 256
#define MMA(type, depth) "m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}"
#endif

#define BENCHMARK(name, type, depth, transposes, random_bits, set_bits)                            \
  extern "C" __global__ void __launch_bounds__(256) name(float* data, int rounds) {                \
    unsigned words[24];                                                                            \
    _Pragma("unroll") for (unsigned at = 0; at < 24; ++at)                                         \
      words[at] = random_word(at * 256 + threadIdx.x, random_bits, set_bits);                      \
    float sums[32] = {};                                                                           \
    _Pragma("unroll 1") for (int round = 0; round < rounds; ++round) {                             \
      _Pragma("unroll") for (int step = 0; step < STEPS; ++step) {                                 \
        float* const d = sums + step % 8 * 4;                                                      \
        const unsigned *const a = words + step % 2 * 4, *const b = words + 8 + step % 8 * 2;       \
        asm volatile("mma.sync.aligned." MMA(type, depth) ", {%0,%1,%2,%3};"                       \
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                              \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));          \
      }                                                                                            \
    }                                                                                              \
    keep_work(sums, data);                                                                         \
  }

#endif
// clang-format on
