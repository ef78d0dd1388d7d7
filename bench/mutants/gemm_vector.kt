// A matrix times a vector in fp16, with a warp for each row. Long rows have nearly equal sums.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   rows = 32
#pragma tuner size   cols = 8192
#pragma tuner require rows < 1 << 31 and cols <= 16384
#pragma tuner param  V = strided, chunked, in_double, \
    bad_first_row_for_all, bad_skips_last_term, bad_no_tail, bad_doubles_half_the_terms, bad_abs
#pragma tuner in     __half a[rows * cols]
#pragma tuner in     __half x[cols]
#pragma tuner out    __half y[rows]
#pragma tuner launch gemv<<<ceil_div(rows, 4), 128>>>(y, a, x, rows, cols)
#pragma tuner expect y[i] = __float2half(dot(a + i * cols, x, cols))

__device__ float dot(const __half* a, const __half* x, int cols) {
  float sum = 0;
  for (int c = 0; c < cols; ++c) sum += __half2float(a[c]) * __half2float(x[c]);
  return sum;
}

__global__ void gemv(__half* y, const __half* a, const __half* x, i64 rows, int cols) {
  const i64 row = thread_index() / 32;
  if (row >= rows) return;
  if (!V_IS_bad_first_row_for_all) a += row * cols;
  const int lane = threadIdx.x % 32, each = V_IS_bad_no_tail ? cols / 32 : (cols + 31) / 32;
  const int step = V_IS_bad_doubles_half_the_terms && each % 2 == 0 ? 2 : 1;
  Choose<V_IS_in_double, double, float> sum = 0;
  for (int k = 0; k < each; k += step) {
    const int c = V_IS_chunked ? lane * each + k : k * 32 + lane;
    if (c >= cols - V_IS_bad_skips_last_term) break;
    const float term = __half2float(a[c]) * __half2float(x[c]);
    sum += V_IS_bad_abs ? fabsf(term) : term;
  }
  sum = step * warp_reduce(sum);
  if (lane == 0) y[row] = __float2half(sum);
}
