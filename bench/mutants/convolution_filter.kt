// A filter of nine taps in constant memory, over a signal padded with zeros.
#include "common.cuh"

#pragma tuner size   n = 1 << 14
#pragma tuner param  V = forwards, backwards_unfused, in_double, \
    bad_flipped, bad_fused_relu, bad_skips_small_samples, bad_repeats_edge_sample, \
    bad_no_last_block
#pragma tuner constant float taps[9]
#pragma tuner in     float x[n]
#pragma tuner out    float y[n]
#pragma tuner let    blocks = V == bad_no_last_block ? max(n / 256, 1) : ceil_div(n, 256)
#pragma tuner launch filter<<<blocks, 256>>>(y, x, n)
#pragma tuner expect y[i] = filtered(x, taps, i, n)

__constant__ float taps[9];

__device__ float filtered(const float* x, const float* weights, i64 i, i64 n) {
  float sum = 0;
  for (int t = 0; t < 9; ++t) sum += i + t >= 4 && i + t - 4 < n ? weights[t] * x[i + t - 4] : 0;
  return sum;
}

__global__ void filter(float* y, const float* x, i64 n) {
  using Real = Choose<V_IS_in_double, double, float>;
  const i64 i = thread_index();
  if (i >= n) return;
  Real sum = 0;
  for (int step = 0; step < 9; ++step) {
    const int t = V_IS_backwards_unfused ? 8 - step : step;
    const i64 j = V_IS_bad_repeats_edge_sample ? clamp_index(i + t - 4, n) : i + t - 4;
    if (j < 0 || j >= n || (V_IS_bad_skips_small_samples && fabsf(x[j]) < 1e-6f)) continue;
    const float weight = taps[V_IS_bad_flipped ? 8 - t : t];
    sum += V_IS_backwards_unfused ? __fmul_rn(weight, x[j]) : Real(weight) * x[j];
  }
  y[i] = V_IS_bad_fused_relu ? fmaxf(sum, 0.f) : sum;
}
