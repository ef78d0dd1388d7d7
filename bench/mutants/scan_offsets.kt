// Exclusive prefix sums of a whole array, modulo 2^32, in three launches. A warp takes a tile.
#include "common.cuh"

#pragma tuner size   n = 1 << 13
#pragma tuner param  V = strided_sums, chunked_sums, scanned_sums, \
    bad_first_32_tiles_only, bad_sums_in_float, bad_sums_in_16_bits, bad_carry_kept_from_last_run, \
    bad_inclusive
#pragma tuner let    tiles = ceil_div(n, 256)
#pragma tuner in     unsigned x[n]
#pragma tuner out    unsigned y[n]
#pragma tuner scratch unsigned sums[tiles]
#pragma tuner launch sum_tiles<<<tiles, 32>>>(sums, x, n)
#pragma tuner launch scan_sums<<<1, 32>>>(sums, tiles)
#pragma tuner launch scan_tiles<<<tiles, 32>>>(y, x, sums, n)
#pragma tuner reference plain_scan<<<1, 1>>>(y, x, n)

__global__ void plain_scan(unsigned* y, const unsigned* x, i64 n) {
  unsigned sum = 0;
  for (i64 i = 0; i < n; sum += x[i++]) y[i] = sum;
}

__global__ void sum_tiles(unsigned* sums, const unsigned* x, i64 n) {
  unsigned sum = 0;
  for (int k = 0; k < 8; ++k) {
    const i64 i =
        blockIdx.x * 256LL + (V_IS_chunked_sums ? threadIdx.x * 8 + k : k * 32 + threadIdx.x);
    if (i < n) sum += x[i];
  }
  if (V_IS_bad_sums_in_float) sum = i64(warp_reduce(float(sum)));
  else sum = V_IS_scanned_sums ? warp_scan(sum) : warp_reduce(sum);
  if (threadIdx.x == 31) sums[blockIdx.x] = V_IS_bad_sums_in_16_bits ? sum & 0xffff : sum;
}

__device__ unsigned last_carry;

__global__ void scan_sums(unsigned* sums, i64 tiles) {
  unsigned carry = V_IS_bad_carry_kept_from_last_run ? last_carry : 0;
  for (i64 i = threadIdx.x; i - threadIdx.x < tiles; i += 32) {
    const unsigned own = i < tiles ? sums[i] : 0, sum = warp_scan(own);
    if (i < tiles) sums[i] = carry + sum - own;
    carry += __shfl_sync(~0u, sum, 31);
    if (V_IS_bad_first_32_tiles_only) break;
  }
  if (V_IS_bad_carry_kept_from_last_run && threadIdx.x == 0) last_carry = carry;
}

__global__ void scan_tiles(unsigned* y, const unsigned* x, const unsigned* sums, i64 n) {
  unsigned carry = sums[blockIdx.x];
  for (int k = 0; k < 8; ++k) {
    const i64 i = blockIdx.x * 256LL + k * 32 + threadIdx.x;
    const unsigned own = i < n ? x[i] : 0, sum = warp_scan(own);
    if (i < n) y[i] = carry + sum - (V_IS_bad_inclusive ? 0 : own);
    carry += __shfl_sync(~0u, sum, 31);
  }
}
