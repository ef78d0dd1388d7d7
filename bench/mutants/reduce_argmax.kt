// The first place of each row's largest element, with a warp for each row.
#include "common.cuh"

#pragma tuner size   rows = 32
#pragma tuner size   cols = 256
#pragma tuner require rows < 1 << 31 and cols >= 1 and cols <= 1 << 30
#pragma tuner param  V = strided, backwards, chunked, \
    bad_last_of_equals, bad_starts_at_zero, bad_index_in_a_byte, bad_abs
#pragma tuner in     float x[rows * cols]
#pragma tuner out    int y[rows]
#pragma tuner launch argmax<<<ceil_div(rows, 4), 128>>>(y, x, rows, cols)
#pragma tuner expect y[i] = first_largest(x + i * cols, cols)

__device__ int first_largest(const float* x, int cols) {
  int best = 0;
  for (int c = 1; c < cols; ++c) best = x[c] > x[best] ? c : best;
  return best;
}

__global__ void argmax(int* y, const float* x, i64 rows, int cols) {
  const i64 row = thread_index() / 32;
  if (row >= rows) return;
  const int lane = threadIdx.x % 32, each = (cols + 31) / 32;
  float top = V_IS_bad_starts_at_zero ? 0.f : -INFINITY;
  int place = 0;
  const auto offer = [&](float value, int c) {
    if (value < top || (value == top && (V_IS_bad_last_of_equals ? c < place : c > place))) return;
    top = value;
    place = c;
  };
  for (int k = 0; k < each; ++k) {
    const int c = V_IS_chunked ? lane * each + k : (V_IS_backwards ? each - 1 - k : k) * 32 + lane;
    if (c < cols) offer(V_IS_bad_abs ? fabsf(x[row * cols + c]) : x[row * cols + c], c);
  }
  for (int step = 16; step > 0; step /= 2) {
    const float other = __shfl_xor_sync(~0u, top, step);
    offer(other, __shfl_xor_sync(~0u, place, step));
  }
  if (lane == 0) y[row] = V_IS_bad_index_in_a_byte ? place & 255 : place;
}
