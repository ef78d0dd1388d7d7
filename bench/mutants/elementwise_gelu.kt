// The tanh form of GELU, in fp16.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = library_tanh, fast_sigmoid, in_double, \
    bad_exp_overflows, bad_no_cubic_term, bad_unsigned_cube, bad_zero_if_negative, \
    bad_clamped_input
#pragma tuner in     __half x[n]
#pragma tuner out    __half y[n]
#pragma tuner launch gelu<<<ceil_div(n, 256), 256>>>(y, x, n)
#pragma tuner expect y[i] = __float2half(exact_gelu(__half2float(x[i])))

__device__ float exact_gelu(double v) {
  return 0.5 * v * (1 + tanh(0.7978845608028654 * (v + 0.044715 * v * v * v)));
}

__global__ void gelu(__half* y, const __half* x, i64 n) {
  const i64 i = thread_index();
  if (i >= n) return;
  float v = __half2float(x[i]);
  if (V_IS_bad_clamped_input) v = fminf(fmaxf(v, -10.f), 10.f);
  const float cube = V_IS_bad_no_cubic_term ? 0.f : v * v * (V_IS_bad_unsigned_cube ? fabsf(v) : v);
  const float u = 0.79788456f * (v + 0.044715f * cube);
  float result = 0.5f * v * (1 + tanhf(u));
  if (V_IS_fast_sigmoid) result = v / (1 + __expf(-2 * u));
  if (V_IS_in_double) result = v / (1 + exp(-2.0 * u));
  if (V_IS_bad_exp_overflows) result = v * expf(2 * u) / (expf(2 * u) + 1);
  if (V_IS_bad_zero_if_negative && v < 0) result = 0;
  y[i] = __float2half(result);
}
