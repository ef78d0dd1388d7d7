// 2 x 2 max pooling in fp16. An odd edge has windows of its own.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   height = 96
#pragma tuner size   width = 128
#pragma tuner param  V = in_float, in_half, by_columns, \
    bad_starts_at_zero, bad_pads_with_zero, bad_compares_bits, bad_even_width_only
#pragma tuner let    across = ceil_div(width, 2)
#pragma tuner let    windows = ceil_div(height, 2) * across
#pragma tuner in     __half x[height * width]
#pragma tuner out    __half y[windows]
#pragma tuner launch pool<<<ceil_div(windows, 128), 128>>>(y, x, height, width)
#pragma tuner expect y[i] = largest(x, i / across * 2, i % across * 2, height, width)

__device__ __half largest(const __half* x, i64 top, i64 left, i64 height, i64 width) {
  float best = -INFINITY;
  for (i64 row = top; row < top + 2 && row < height; ++row)
    for (i64 col = left; col < left + 2 && col < width; ++col)
      best = fmaxf(best, __half2float(x[row * width + col]));
  return __float2half(best);
}

__global__ void pool(__half* y, const __half* x, i64 height, i64 width) {
  const i64 i = thread_index(), across = (width + 1) / 2;
  const i64 top = i / across * 2, left = i % across * 2;
  if (top >= height) return;
  const i64 pitch = V_IS_bad_even_width_only ? width / 2 * 2 : width;
  __half best = V_IS_bad_starts_at_zero ? __float2half(0.f) : x[top * pitch + left];
  for (int e = 0; e < 4; ++e) {
    const i64 row = top + (V_IS_by_columns ? e % 2 : e / 2);
    const i64 col = left + (V_IS_by_columns ? e / 2 : e % 2);
    const bool inside = row < height && col < width;
    if (!inside && !V_IS_bad_pads_with_zero) continue;
    const __half v = inside ? x[row * pitch + col] : __float2half(0.f);
    if (V_IS_in_half) best = __hmax(best, v);
    else if (V_IS_bad_compares_bits) best = __half_as_short(v) > __half_as_short(best) ? v : best;
    else best = __float2half(fmaxf(__half2float(best), __half2float(v)));
  }
  y[i] = best;
}
