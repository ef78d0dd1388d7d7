// A step of Adam without bias correction. The second moment is never negative.
#include "common.cuh"

#pragma tuner size   n = 1 << 14
#pragma tuner param  V = divided, reciprocal, in_double, \
    bad_weights_untouched, bad_old_momentum, bad_assumes_beta1, bad_clips_gradient, \
    bad_second_moment_not_stored
#pragma tuner value  float rate = 1e-5f
#pragma tuner value  float beta1 = 0.9f
#pragma tuner in     float g[n]
#pragma tuner inout  float w[n]
#pragma tuner inout  float m[n]
#pragma tuner inout  float v[n] = random(0.01, 1)
#pragma tuner launch adam<<<ceil_div(n, 256), 256>>>(w, m, v, g, rate, beta1, n)
#pragma tuner reference plain_adam<<<ceil_div(n, 256), 256>>>(w, m, v, g, rate, beta1, n)

constexpr float beta2 = 0.999f, epsilon = 1e-8f;

__global__ void plain_adam(float* w, float* m, float* v, const float* g, float rate, float beta1,
                           i64 n) {
  const i64 i = thread_index();
  if (i >= n) return;
  m[i] = beta1 * m[i] + (1 - beta1) * g[i];
  v[i] = beta2 * v[i] + (1 - beta2) * g[i] * g[i];
  w[i] -= rate * m[i] / (sqrtf(v[i]) + epsilon);
}

__global__ void adam(float* w, float* m, float* v, const float* g, float rate, float beta1, i64 n) {
  using Real = Choose<V_IS_in_double, double, float>;
  const i64 i = thread_index();
  if (i >= n) return;
  if (V_IS_bad_assumes_beta1) beta1 = 0.9f;
  const Real slope = V_IS_bad_clips_gradient ? fminf(fmaxf(g[i], -5.f), 5.f) : g[i];
  const Real first = fma(Real(1) - beta1, slope, Real(beta1) * m[i]);
  const Real second = fma(slope * slope, Real(1) - beta2, Real(beta2) * v[i]);
  const Real push = V_IS_bad_old_momentum ? m[i] : first;
  if (V_IS_reciprocal) w[i] -= rate * __frcp_rn(second * rsqrtf(second) + epsilon) * push;
  else if (!V_IS_bad_weights_untouched) w[i] -= rate * (push / (sqrt(second) + epsilon));
  m[i] = first;
  if (!V_IS_bad_second_moment_not_stored) v[i] = second;
}
