// y = a x + b y.
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = fused, unfused, in_double, \
    bad_ignores_b, bad_assumes_a_is_two, bad_short_index, bad_tail_done_twice, bad_clears_input
#pragma tuner value  float a = 2.f
#pragma tuner value  float b = 1.f
#pragma tuner in     float x[n]
#pragma tuner inout  float y[n]
#pragma tuner launch axpby<<<ceil_div(n, 256), 256>>>(y, x, a, b, n)
#pragma tuner expect y[i] = a * x[i] + b * y[i]

__global__ void axpby(float* y, float* x, float a, float b, i64 n) {
  i64 i = thread_index();
  if (V_IS_bad_short_index) i = static_cast<unsigned short>(i);
  if (i >= n) return;
  if (V_IS_bad_tail_done_twice && i >= n - n % 256) y[i] = a * x[i] + b * y[i];
  if (V_IS_unfused) y[i] = __fadd_rn(__fmul_rn(a, x[i]), __fmul_rn(b, y[i]));
  else if (V_IS_in_double) y[i] = double(a) * x[i] + double(b) * y[i];
  else if (V_IS_bad_ignores_b) y[i] += a * x[i];
  else if (V_IS_bad_assumes_a_is_two) y[i] = x[i] + x[i] + b * y[i];
  else y[i] = fmaf(a, x[i], b * y[i]);
  if (V_IS_bad_clears_input && i == n - 1) x[i] = 0;
}
