// log(1 + exp(x)), in a grid-stride loop.
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = symmetric, threshold, in_double, \
    bad_exp_overflows, bad_no_clamp, bad_low_threshold, bad_no_loop
#pragma tuner in     float x[n]
#pragma tuner out    float y[n]
#pragma tuner launch softplus<<<min(ceil_div(n, 256), 512), 256>>>(y, x, n)
#pragma tuner expect y[i] = x[i] > 30 ? x[i] : log1pf(expf(x[i]))

__global__ void softplus(float* y, const float* x, i64 n) {
  for (i64 i = thread_index(); i < n; i += thread_count()) {
    const float v = x[i];
    if (V_IS_threshold) y[i] = v > 20 ? v : log1pf(expf(v));
    else if (V_IS_in_double) y[i] = fmax(double(v), 0.0) + log1p(exp(-fabs(double(v))));
    else if (V_IS_bad_exp_overflows) y[i] = log1pf(expf(v));
    else if (V_IS_bad_low_threshold) y[i] = v > 2 ? v : log1pf(expf(v));
    else y[i] = (V_IS_bad_no_clamp ? v : fmaxf(v, 0.f)) + log1pf(expf(-fabsf(v)));
    if (V_IS_bad_no_loop) break;
  }
}
