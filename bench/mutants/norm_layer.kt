// Layer normalisation, with a block for each row.
#include "common.cuh"

#pragma tuner size   rows = 128
#pragma tuner size   cols = 128
#pragma tuner require rows < 1 << 31 and cols >= 1 and cols <= 4096
#pragma tuner param  V = two_pass, fast_rsqrt, in_double, \
    bad_one_pass, bad_no_epsilon, bad_epsilon_outside_root, bad_rows_for_cols, \
    bad_no_barrier_between_sums
#pragma tuner value  float epsilon = 1e-6f
#pragma tuner in     float x[rows * cols]
#pragma tuner in     float gain[cols]
#pragma tuner in     float bias[cols]
#pragma tuner out    float y[rows * cols]
#pragma tuner launch norm<<<rows, 64>>>(y, x, gain, bias, epsilon, rows, cols)
#pragma tuner reference plain_norm<<<ceil_div(rows, 64), 64>>>( \
    y, x, gain, bias, epsilon, rows, cols)

__global__ void plain_norm(float* y, const float* x, const float* gain, const float* bias,
                           float epsilon, i64 rows, int cols) {
  if (thread_index() >= rows) return;
  x += thread_index() * cols;
  y += thread_index() * cols;
  double mean = 0, squares = 0;
  for (int c = 0; c < cols; ++c) mean += x[c];
  mean /= cols;
  for (int c = 0; c < cols; ++c) squares += (x[c] - mean) * (x[c] - mean);
  const double deviation = sqrt(squares / cols + epsilon);
  for (int c = 0; c < cols; ++c) y[c] = (x[c] - mean) / deviation * gain[c] + bias[c];
}

using Real = Choose<V_IS_in_double, double, float>;

__device__ Real row_sum(Real value) {
  __shared__ Real parts[2];
  value = warp_reduce(value);
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;
  __syncthreads();
  value = parts[0] + parts[1];
  if (!V_IS_bad_no_barrier_between_sums) __syncthreads();
  return value;
}

__global__ void norm(float* y, const float* x, const float* gain, const float* bias, float epsilon,
                     i64 rows, int cols) {
  x += i64(blockIdx.x) * cols;
  y += i64(blockIdx.x) * cols;
  const Real count = V_IS_bad_rows_for_cols ? rows : cols;
  Real sum = 0, squares = 0;
  for (int c = threadIdx.x; c < cols; c += 64) sum += x[c];
  const Real mean = row_sum(sum) / count, centre = V_IS_bad_one_pass ? 0 : mean;
  for (int c = threadIdx.x; c < cols; c += 64) squares += (x[c] - centre) * (x[c] - centre);
  Real variance = row_sum(squares) / count;
  if (V_IS_bad_one_pass) variance = fmaxf(variance - mean * mean, 0.f);
  Real deviation = sqrt(variance + epsilon);
  if (V_IS_bad_no_epsilon) deviation = sqrt(variance);
  if (V_IS_bad_epsilon_outside_root) deviation = sqrt(variance) + epsilon;
  for (int c = threadIdx.x; c < cols; c += 64) {
    if (V_IS_fast_rsqrt) y[c] = fmaf(x[c] - mean, rsqrtf(variance + epsilon) * gain[c], bias[c]);
    else y[c] = (x[c] - mean) / deviation * gain[c] + bias[c];
  }
}
