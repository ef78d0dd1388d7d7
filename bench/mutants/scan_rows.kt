// The prefix sums of each row in fp32, a tile at a time.
#include "common.cuh"

#pragma tuner size   rows = 16
#pragma tuner size   cols = 128
#pragma tuner require rows < 1 << 31 and cols <= 4096
#pragma tuner param  V = doubling, by_warp, in_double, \
    bad_no_carry, bad_no_barrier_after_read, bad_no_barrier_after_carry, bad_skips_negative, \
    bad_exclusive
#pragma tuner in     float x[rows * cols]
#pragma tuner out    float y[rows * cols]
#pragma tuner launch scan<<<rows, 128>>>(y, x, cols)
#pragma tuner reference plain_scan<<<ceil_div(rows, 32), 32>>>(y, x, rows, cols)

__global__ void plain_scan(float* y, const float* x, i64 rows, int cols) {
  if (thread_index() >= rows) return;
  double sum = 0;
  for (i64 i = thread_index() * cols; i < (thread_index() + 1) * cols; ++i) y[i] = sum += x[i];
}

__global__ void scan(float* y, const float* x, int cols) {
  using Real = Choose<V_IS_in_double, double, float>;
  __shared__ Real tile[128];
  const int t = threadIdx.x;
  x += i64(blockIdx.x) * cols;
  y += i64(blockIdx.x) * cols;
  Real carry = 0;
  for (int c = t; c - t < cols; c += 128) {
    Real sum = c < cols && !(V_IS_bad_skips_negative && x[c] < 0) ? x[c] : 0;
    if (V_IS_by_warp) sum = warp_scan(sum);
    tile[t] = sum;
    __syncthreads();
    if (V_IS_by_warp) {
      for (int last = 31; last < t / 32 * 32; last += 32) sum += tile[last];
      __syncthreads();
      tile[t] = sum;
      __syncthreads();
    }
    for (int step = 1; step < 128 && !V_IS_by_warp; step *= 2) {
      if (t >= step) sum += tile[t - step];
      if (V_IS_bad_no_barrier_after_read) __syncwarp();
      else __syncthreads();
      tile[t] = sum;
      __syncthreads();
    }
    if (c < cols) y[c] = carry + sum - (V_IS_bad_exclusive ? x[c] : 0);
    if (!V_IS_bad_no_carry) carry += tile[127];
    if (!V_IS_bad_no_barrier_after_carry) __syncthreads();
  }
}
