// 64 bins of width 1/16 from -2 to 2. What lies outside goes to the bins at the ends.
#include "common.cuh"

#pragma tuner size   n = 1 << 14
#pragma tuner param  V = floor_first, clamp_first, in_double, \
    bad_no_upper_clamp, bad_no_lower_clamp, bad_truncates, bad_drops_outliers
#pragma tuner in     float x[n]
#pragma tuner inout  unsigned counts[64] = 0
#pragma tuner launch histogram<<<ceil_div(n, 256), 256>>>(counts, x, n)
#pragma tuner expect counts[bin] = count_of(bin, x, n)

__device__ unsigned count_of(int bin, const float* x, i64 n) {
  const float low = (bin - 32) / 16.f, high = (bin - 31) / 16.f;
  unsigned count = 0;
  for (i64 i = 0; i < n; ++i) count += (bin == 0 || x[i] >= low) && (bin == 63 || x[i] < high);
  return count;
}

__global__ void histogram(unsigned* counts, const float* x, i64 n) {
  if (thread_index() >= n) return;
  const float v = x[thread_index()];
  if (V_IS_bad_drops_outliers && fabsf(v) > 2) return;
  float place = V_IS_bad_truncates ? truncf(16 * v) : floorf(16 * v);
  if (!V_IS_bad_no_upper_clamp) place = fminf(place, 31.f);
  if (!V_IS_bad_no_lower_clamp) place = fmaxf(place, -32.f);
  int bin = place;
  if (V_IS_clamp_first) bin = __float2int_rd(16 * fminf(fmaxf(v, -2.f), 1.99f));
  if (V_IS_in_double) bin = fmin(fmax(floor(v / 0.0625), -32.0), 31.0);
  atomicAdd(&counts[32 + bin], 1u);
}
