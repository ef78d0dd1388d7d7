// The variance of each row, with a warp for each.
#include "common.cuh"

#pragma tuner size   rows = 32
#pragma tuner size   cols = 512
#pragma tuner require rows < 1 << 31 and cols >= 1 and cols <= 4096
#pragma tuner param  V = two_pass, welford, in_double, \
    bad_one_pass, bad_divides_by_one_less, bad_no_tail, bad_abs
#pragma tuner in     float x[rows * cols]
#pragma tuner out    float y[rows]
#pragma tuner launch variance<<<ceil_div(rows, 4), 128>>>(y, x, rows, cols)
#pragma tuner expect y[i] = exact_variance(x + i * cols, cols)

__device__ float exact_variance(const float* x, int cols) {
  double sum = 0, squares = 0;
  for (int c = 0; c < cols; ++c) sum += x[c];
  for (int c = 0; c < cols; ++c) squares += (x[c] - sum / cols) * (x[c] - sum / cols);
  return squares / cols;
}

__global__ void variance(float* y, const float* x, i64 rows, int cols) {
  using Real = Choose<V_IS_in_double, double, float>;
  const i64 row = thread_index() / 32;
  if (row >= rows) return;
  x += row * cols;
  const int lane = threadIdx.x % 32, end = V_IS_bad_no_tail ? cols / 32 * 32 : cols;
  const auto at = [&](int c) { return V_IS_bad_abs ? fabsf(x[c]) : x[c]; };
  Real squares = 0;
  if (V_IS_welford) {
    float count = 0, own_mean = 0;
    for (int c = lane; c < end; c += 32) {
      const float step = at(c) - own_mean;
      own_mean += step / ++count;
      squares += step * (at(c) - own_mean);
    }
    const float mean = warp_reduce(count * own_mean) / cols;
    squares += count * (own_mean - mean) * (own_mean - mean);
  } else {
    Real sum = 0;
    for (int c = lane; c < end; c += 32) sum += at(c);
    const Real mean = warp_reduce(sum) / cols;
    for (int c = lane; c < end; c += 32)
      squares += V_IS_bad_one_pass ? at(c) * at(c) - mean * mean : (at(c) - mean) * (at(c) - mean);
  }
  squares = warp_reduce(squares);
  if (lane == 0) y[row] = squares / (cols - V_IS_bad_divides_by_one_less);
}
