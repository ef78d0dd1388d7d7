// The sum of an array. Each block adds its tile to a total in double.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   n = 1 << 17
#pragma tuner param  V = strided, contiguous, in_double, \
    bad_no_tail, bad_skips_first, bad_abs, bad_half_accumulator, bad_capped_grid, \
    bad_gpu_no_atomic
#pragma tuner in     float x[n]
#pragma tuner out    float sum[1]
#pragma tuner scratch double total[1] = 0
#pragma tuner let    tiles = max(ceil_div(n, 4096), 1)
#pragma tuner launch add_tiles<<<V == bad_capped_grid ? min(tiles, 64) : tiles, 128>>>(total, x, n)
#pragma tuner launch finish<<<1, 1>>>(sum, total)
#pragma tuner expect sum[i] = exact_sum(x, n)

__device__ float exact_sum(const float* x, i64 n) {
  double sum = 0;
  for (i64 i = 0; i < n; ++i) sum += x[i];
  return sum;
}

__global__ void add_tiles(double* total, const float* x, i64 n) {
  if (V_IS_bad_no_tail) n -= n % 4;
  Choose<V_IS_in_double, double, float> sum = 0;
  for (int k = 0; k < 32; ++k) {
    const i64 i =
        blockIdx.x * 4096LL + (V_IS_contiguous ? threadIdx.x * 32 + k : k * 128 + threadIdx.x);
    if (i >= n || (V_IS_bad_skips_first && i == 0)) continue;
    sum += V_IS_bad_abs ? fabsf(x[i]) : x[i];
    if (V_IS_bad_half_accumulator) sum = __half2float(__float2half(sum));
  }
  sum = block_reduce(sum);
  if (threadIdx.x != 0) return;
  if (V_IS_bad_gpu_no_atomic) *total += sum;
  else atomicAdd(total, double(sum));
}

__global__ void finish(float* sum, const double* total) { *sum = *total; }
