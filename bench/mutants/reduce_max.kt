// The largest element, found in a __device__ variable through keys that sort as integers.
#include "common.cuh"

#pragma tuner size   n = 1 << 14
#pragma tuner require n >= 1
#pragma tuner param  V = by_block, by_warp, by_thread, \
    bad_starts_at_zero, bad_raw_bits, bad_no_reset, bad_pads_with_zero, bad_skips_last
#pragma tuner in     float x[n]
#pragma tuner out    float top[1]
#pragma tuner launch reset<<<1, 1>>>() if V != bad_no_reset
#pragma tuner launch search<<<ceil_div(n, 1024), 128>>>(x, n)
#pragma tuner launch fetch<<<1, 1>>>(top)
#pragma tuner expect top[i] = largest(x, n)

__device__ float largest(const float* x, i64 n) {
  float top = x[0];
  for (i64 i = 1; i < n; ++i) top = fmaxf(top, x[i]);
  return top;
}

constexpr int lowest_key = -0x7fffffff - 1;
__device__ int best = lowest_key;

// Its own inverse.
__device__ int key_of(int bits) {
  return bits >= 0 || V_IS_bad_raw_bits ? bits : bits ^ 0x7fffffff;
}

__global__ void reset() { best = V_IS_bad_starts_at_zero ? 0 : lowest_key; }

__global__ void search(const float* x, i64 n) {
  int key = lowest_key;
  for (int k = 0; k < 8; ++k) {
    const i64 i = blockIdx.x * 1024LL + k * 128 + threadIdx.x;
    if (i < n - V_IS_bad_skips_last) key = max(key, key_of(__float_as_int(x[i])));
    else if (V_IS_bad_pads_with_zero) key = max(key, 0);
  }
  const int group = V_IS_by_thread ? 1 : V_IS_by_warp ? 32 : 128;
  if (group == 32) key = warp_reduce(key, Max());
  if (group == 128) key = block_reduce(key, Max());
  if (threadIdx.x % group == 0) atomicMax(&best, key);
}

__global__ void fetch(float* top) { *top = __int_as_float(key_of(best)); }
