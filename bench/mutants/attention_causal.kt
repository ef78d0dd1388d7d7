// One head of causal attention, with a thread for each query.
#include "common.cuh"

#pragma tuner size   length = 64
#pragma tuner require length <= 512
#pragma tuner fixed  DIM = 8
#pragma tuner param  V = two_pass, online, in_double, \
    bad_no_max, bad_max_from_zero, bad_mask_too_weak, bad_sees_next_key, bad_short_window
#pragma tuner in     float q[length * DIM]
#pragma tuner in     float k[length * DIM]
#pragma tuner in     float v[length * DIM]
#pragma tuner out    float y[length * DIM]
#pragma tuner launch attend<<<ceil_div(length, 32), 32>>>(y, q, k, v, length)
#pragma tuner expect y[i] = exact_attention(q, k, v, i / DIM, i % DIM)

template <class Real>
__device__ Real score(const float* q, const float* k, int query, int key) {
  Real dot = 0;
  for (int d = 0; d < DIM; ++d) dot = fma(Real(q[query * DIM + d]), Real(k[key * DIM + d]), dot);
  return dot / 4;
}

__device__ float exact_attention(const float* q, const float* k, const float* v, int query, int d) {
  double top = -INFINITY, sum = 0, mix = 0;
  for (int key = 0; key <= query; ++key) top = fmax(top, score<double>(q, k, query, key));
  for (int key = 0; key <= query; ++key) {
    const double weight = exp(score<double>(q, k, query, key) - top);
    sum += weight;
    mix += weight * v[key * DIM + d];
  }
  return mix / sum;
}

__global__ void attend(float* y, const float* q, const float* k, const float* v, int length) {
  using Real = Choose<V_IS_in_double, double, float>;
  const int query = thread_index();
  if (query >= length) return;
  const int first = V_IS_bad_short_window ? max(query - 63, 0) : 0;
  const int end = V_IS_bad_mask_too_weak ? length : min(query + 1 + V_IS_bad_sees_next_key, length);
  const auto masked = [&](int key) {
    return score<Real>(q, k, query, key) - (V_IS_bad_mask_too_weak && key > query ? 1e4f : 0.f);
  };
  Real top = V_IS_bad_no_max || V_IS_bad_max_from_zero ? 0.f : -INFINITY, sum = 0, mix[DIM] = {};
  if (!V_IS_online && !V_IS_bad_no_max)
    for (int key = first; key < end; ++key) top = fmax(top, masked(key));
  for (int key = first; key < end; ++key) {
    const Real now = masked(key);
    if (V_IS_online && now > top) {
      const Real shrink = exp(top - now);
      sum *= shrink;
      for (Real& each : mix) each *= shrink;
      top = now;
    }
    const Real weight = exp(now - top);
    sum += weight;
    for (int d = 0; d < DIM; ++d) mix[d] += weight * v[key * DIM + d];
  }
  for (int d = 0; d < DIM; ++d) y[query * DIM + d] = mix[d] / sum;
}
