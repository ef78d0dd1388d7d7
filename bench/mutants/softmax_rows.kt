// Softmax, with a block for each row.
#include "common.cuh"

#pragma tuner size   rows = 16
#pragma tuner size   cols = 256
#pragma tuner require rows < 1 << 31 and cols >= 1 and cols <= 4096
#pragma tuner param  V = three_pass, online, fast_exp, \
    bad_no_max, bad_max_from_zero, bad_first_for_max, bad_pads_with_zero, bad_no_rescale
#pragma tuner in     float x[rows * cols]
#pragma tuner out    float y[rows * cols]
#pragma tuner launch softmax<<<rows, 64>>>(y, x, cols)
#pragma tuner reference plain_softmax<<<ceil_div(rows, 32), 32>>>(y, x, rows, cols)

__global__ void plain_softmax(float* y, const float* x, i64 rows, int cols) {
  if (thread_index() >= rows) return;
  x += thread_index() * cols;
  y += thread_index() * cols;
  double top = x[0], sum = 0;
  for (int c = 1; c < cols; ++c) top = fmax(top, double(x[c]));
  for (int c = 0; c < cols; ++c) sum += exp(x[c] - top);
  for (int c = 0; c < cols; ++c) y[c] = exp(x[c] - top) / sum;
}

__device__ float power(float v) { return V_IS_fast_exp ? __expf(v) : expf(v); }

__global__ void softmax(float* y, const float* x, int cols) {
  x += i64(blockIdx.x) * cols;
  y += i64(blockIdx.x) * cols;
  float top = V_IS_bad_max_from_zero ? 0.f : -INFINITY, sum = 0;
  if (V_IS_online || V_IS_bad_no_rescale) {
    float own_top = top;
    for (int c = threadIdx.x; c < cols; c += 64) {
      const float higher = fmaxf(own_top, x[c]);
      sum = sum * (V_IS_bad_no_rescale ? 1 : power(own_top - higher)) + power(x[c] - higher);
      own_top = higher;
    }
    top = block_reduce(own_top, Max());
    sum *= power(own_top - top);
  } else {
    for (int c = threadIdx.x; c < cols; c += 64) top = fmaxf(top, x[c]);
    top = V_IS_bad_no_max ? 0.f : V_IS_bad_first_for_max ? x[0] : block_reduce(top, Max());
    const int end = V_IS_bad_pads_with_zero ? (cols + 63) / 64 * 64 : cols;
    for (int c = threadIdx.x; c < end; c += 64) sum += power((c < cols ? x[c] : 0.f) - top);
  }
  sum = block_reduce(sum);
  for (int c = threadIdx.x; c < cols; c += 64)
    y[c] = V_IS_fast_exp ? power(x[c] - top) * __frcp_rn(sum) : power(x[c] - top) / sum;
}
