// Scaled scores under a causal mask of -1e9, which dwarfs every real score.
#include "common.cuh"

#pragma tuner size   length = 96
#pragma tuner fixed  DIM = 16
#pragma tuner param  V = scaled_last, scaled_first, in_double, \
    bad_zero_scores, bad_no_scale, bad_skips_last_term, bad_swaps_query_and_key, \
    bad_assumes_scale
#pragma tuner value  float scale = 0.25f
#pragma tuner in     float q[length * DIM]
#pragma tuner in     float k[length * DIM]
#pragma tuner out    float s[length * length]
#pragma tuner launch scores<<<ceil_div(length * length, 256), 256>>>(s, q, k, scale, length)
#pragma tuner expect s[i] = i % length > i / length ? -1e9f \
    : scale * dot(q + i / length * DIM, k + i % length * DIM)

__device__ float dot(const float* a, const float* b) {
  float sum = 0;
  for (int d = 0; d < DIM; ++d) sum += a[d] * b[d];
  return sum;
}

__global__ void scores(float* s, const float* q, const float* k, float scale, i64 length) {
  const i64 i = thread_index(), query = i / length, key = i % length;
  if (query >= length) return;
  if (V_IS_bad_no_scale) scale = 1;
  if (V_IS_bad_assumes_scale) scale = 1 / sqrtf(DIM);
  q += (V_IS_bad_swaps_query_and_key ? key : query) * DIM;
  k += (V_IS_bad_swaps_query_and_key ? query : key) * DIM;
  using Real = Choose<V_IS_in_double, double, float>;
  Real sum = 0;
  for (int d = DIM - 1 - V_IS_bad_skips_last_term; d >= 0 && !V_IS_bad_zero_scores; --d)
    sum += Real(V_IS_scaled_first ? scale * q[d] : q[d]) * k[d];
  s[i] = key > query ? -1e9f : V_IS_scaled_first ? sum : scale * sum;
}
