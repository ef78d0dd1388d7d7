// Scales each row to unit length; a row of zeros stays zero. A block sums in shared memory.
#include "common.cuh"

#pragma tuner size   rows = 32
#pragma tuner size   cols = 256
#pragma tuner require rows < 1 << 31 and cols <= 2048
#pragma tuner param  V = atomic_by_warp, atomic_by_thread, reciprocal, \
    bad_no_floor, bad_dirty_shared, bad_no_barrier_after_clear, bad_no_barrier_before_use, \
    bad_assumes_width
#pragma tuner in     float x[rows * cols]
#pragma tuner out    float y[rows * cols]
#pragma tuner launch unit<<<rows, 64>>>(y, x, cols)
#pragma tuner reference plain_unit<<<ceil_div(rows, 32), 32>>>(y, x, rows, cols)

__global__ void plain_unit(float* y, const float* x, i64 rows, int cols) {
  if (thread_index() >= rows) return;
  const i64 first = thread_index() * cols;
  double squares = 0;
  for (i64 i = first; i < first + cols; ++i) squares += double(x[i]) * x[i];
  for (i64 i = first; i < first + cols; ++i) y[i] = x[i] / fmax(sqrt(squares), 1e-12);
}

__global__ void unit(float* y, const float* x, int cols) {
  __shared__ float total;
  if (threadIdx.x == 0 && !V_IS_bad_dirty_shared) total = 0;
  if (!V_IS_bad_no_barrier_after_clear) __syncthreads();
  x += i64(blockIdx.x) * cols;
  y += i64(blockIdx.x) * cols;
  float squares = 0;
  for (int c = threadIdx.x; c < (V_IS_bad_assumes_width ? min(cols, 256) : cols); c += 64)
    squares += x[c] * x[c];
  if (!V_IS_atomic_by_thread) squares = warp_reduce(squares);
  if (V_IS_atomic_by_thread || threadIdx.x % 32 == 0) atomicAdd(&total, squares);
  if (!V_IS_bad_no_barrier_before_use) __syncthreads();
  const float length = V_IS_bad_no_floor ? sqrtf(total) : fmaxf(sqrtf(total), 1e-12f);
  for (int c = threadIdx.x; c < cols; c += 64)
    y[c] = V_IS_reciprocal ? x[c] * __frcp_rn(length) : x[c] / length;
}
