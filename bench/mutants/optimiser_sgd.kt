// A step of gradient descent with weight decay. It changes a weight by about 100 ULP.
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = fused, decay_first, in_double, \
    bad_no_step, bad_ascends, bad_every_other_weight, bad_no_decay, bad_abs_gradient
#pragma tuner value  float rate = 1e-5f
#pragma tuner value  float decay = 0.25f
#pragma tuner in     float g[n]
#pragma tuner inout  float w[n]
#pragma tuner launch sgd<<<ceil_div(n, 256), 256>>>(w, g, rate, decay, n)
#pragma tuner expect w[i] = w[i] - rate * (g[i] + decay * w[i])

__global__ void sgd(float* w, const float* g, float rate, float decay, i64 n) {
  const i64 i = thread_index();
  if (i >= n || V_IS_bad_no_step || (V_IS_bad_every_other_weight && i % 2 == 1)) return;
  const float slope = V_IS_bad_abs_gradient ? fabsf(g[i]) : g[i];
  if (V_IS_bad_no_decay) decay = 0;
  if (V_IS_decay_first) w[i] = __fsub_rn(w[i], rate * decay * w[i]) - __fmul_rn(rate, slope);
  else if (V_IS_in_double) w[i] = w[i] - double(rate) * (slope + double(decay) * w[i]);
  else w[i] = fmaf(V_IS_bad_ascends ? rate : -rate, fmaf(decay, w[i], slope), w[i]);
}
