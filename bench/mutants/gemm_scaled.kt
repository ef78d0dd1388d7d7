// C = alpha A B' + beta C in bf16, with a thread for each element.
#include <cuda_bf16.h>
#include "common.cuh"

#pragma tuner size   m = 48
#pragma tuner size   n = 48
#pragma tuner size   k = 16
#pragma tuner require k <= 4096
#pragma tuner param  V = forwards, two_sums, in_double, \
    bad_ignores_alpha, bad_ignores_beta, bad_bf16_accumulator, bad_m_for_n
#pragma tuner value  float alpha = 1.f
#pragma tuner value  float beta = 0.f
#pragma tuner in     __nv_bfloat16 a[m * k]
#pragma tuner in     __nv_bfloat16 b[n * k]
#pragma tuner inout  __nv_bfloat16 c[m * n]
#pragma tuner launch gemm<<<ceil_div(m * n, 128), 128>>>(c, a, b, alpha, beta, m, n, k)
#pragma tuner expect c[i] = __float2bfloat16(alpha * dot(a + i / n * k, b + i % n * k, k) \
    + beta * __bfloat162float(c[i]))

__device__ float dot(const __nv_bfloat16* a, const __nv_bfloat16* b, int k) {
  float sum = 0;
  for (int p = 0; p < k; ++p) sum += __bfloat162float(a[p]) * __bfloat162float(b[p]);
  return sum;
}

__global__ void gemm(__nv_bfloat16* c, const __nv_bfloat16* a, const __nv_bfloat16* b, float alpha,
                     float beta, i64 m, i64 n, int k) {
  const i64 i = thread_index(), width = V_IS_bad_m_for_n ? m : n;
  if (i >= m * n) return;
  Choose<V_IS_in_double, double, float> even = 0, odd = 0;
  for (int p = 0; p < k; ++p) {
    const float term =
        __bfloat162float(a[i / width * k + p]) * __bfloat162float(b[i % width * k + p]);
    (V_IS_two_sums && p % 2 == 1 ? odd : even) += term;
    if (V_IS_bad_bf16_accumulator) even = __bfloat162float(__float2bfloat16(even));
  }
  const float kept = V_IS_bad_ignores_beta ? 0 : beta * __bfloat162float(c[i]);
  c[i] = __float2bfloat16((V_IS_bad_ignores_alpha ? 1 : alpha) * (even + odd) + kept);
}
