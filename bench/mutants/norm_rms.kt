// RMS normalisation in fp16, with a warp for each row.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   rows = 16
#pragma tuner size   cols = 4096
#pragma tuner require rows < 1 << 31 and cols >= 1 and cols <= 16384
#pragma tuner param  V = fast_rsqrt, divided, in_double, \
    bad_squares_in_half, bad_no_epsilon, bad_first_rows_scale, bad_samples_half_the_row
#pragma tuner in     __half x[rows * cols]
#pragma tuner in     __half gain[cols]
#pragma tuner out    __half y[rows * cols]
#pragma tuner launch norm<<<ceil_div(rows, 4), 128>>>(y, x, gain, rows, cols)
#pragma tuner reference plain_norm<<<ceil_div(rows, 32), 32>>>(y, x, gain, rows, cols)

constexpr float epsilon = 1e-6f;

__global__ void plain_norm(__half* y, const __half* x, const __half* gain, i64 rows, int cols) {
  if (thread_index() >= rows) return;
  x += thread_index() * cols;
  y += thread_index() * cols;
  float squares = 0;
  for (int c = 0; c < cols; ++c) squares += __half2float(x[c]) * __half2float(x[c]);
  const float rms = sqrtf(squares / cols + epsilon);
  for (int c = 0; c < cols; ++c)
    y[c] = __float2half(__half2float(x[c]) / rms * __half2float(gain[c]));
}

__global__ void norm(__half* y, const __half* x, const __half* gain, i64 rows, int cols) {
  const i64 row = thread_index() / 32;
  if (row >= rows) return;
  const int lane = threadIdx.x % 32, count = V_IS_bad_samples_half_the_row ? (cols + 1) / 2 : cols;
  Choose<V_IS_in_double, double, float> squares = 0;
  for (int c = lane; c < count; c += 32) {
    const __half v = x[(V_IS_bad_first_rows_scale ? 0 : row) * cols + c];
    squares +=
        V_IS_bad_squares_in_half ? __half2float(__hmul(v, v)) : __half2float(v) * __half2float(v);
  }
  squares = warp_reduce(squares) / count + (V_IS_bad_no_epsilon ? 0 : epsilon);
  for (int c = lane; c < cols; c += 32) {
    const float v = __half2float(x[row * cols + c]) * __half2float(gain[c]);
    y[row * cols + c] = __float2half(V_IS_fast_rsqrt ? v * rsqrtf(squares) : v / sqrt(squares));
  }
}
