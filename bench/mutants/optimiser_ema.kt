// A moving average of fp16 weights, two to a thread.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = interpolated, blended, in_double, \
    bad_no_step, bad_no_decay, bad_assumes_rate, bad_no_odd_tail
#pragma tuner value  float rate = 0.01f
#pragma tuner in     __half w[n]
#pragma tuner inout  __half mean[n]
#pragma tuner launch ema<<<ceil_div(n, 512), 256>>>(mean, w, rate, n)
#pragma tuner expect mean[i] = __float2half((1 - rate) * __half2float(mean[i]) \
    + rate * __half2float(w[i]))

__global__ void ema(__half* mean, const __half* w, float rate, i64 n) {
  const i64 first = 2 * thread_index();
  if (V_IS_bad_no_step || (V_IS_bad_no_odd_tail && first + 2 > n)) return;
  if (V_IS_bad_assumes_rate) rate = 0.01f;
  for (i64 i = first; i < first + 2 && i < n; ++i) {
    const float old = __half2float(mean[i]), now = __half2float(w[i]);
    float result = fmaf(rate, V_IS_bad_no_decay ? now : now - old, old);
    if (V_IS_blended) result = __fmul_rn(1 - rate, old) + __fmul_rn(rate, now);
    if (V_IS_in_double) result = old + rate * (double(now) - old);
    mean[i] = __float2half(result);
  }
}
