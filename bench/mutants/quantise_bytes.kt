// Scales, rounds to even and saturates to a signed byte.
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = round_first, clamp_first, magic_number, \
    bad_no_clamp, bad_no_lower_clamp, bad_adds_half_and_truncates, bad_symmetric_range, \
    bad_assumes_scale
#pragma tuner value  float scale = 64.f
#pragma tuner in     float x[n]
#pragma tuner out    signed char q[n]
#pragma tuner launch quantise<<<ceil_div(n, 256), 256>>>(q, x, scale, n)
#pragma tuner expect q[i] = (signed char)fminf(fmaxf(rintf(x[i] * scale), -128.f), 127.f)

__global__ void quantise(signed char* q, const float* x, float scale, i64 n) {
  const i64 i = thread_index();
  if (i >= n) return;
  const float v = __fmul_rn(x[i], V_IS_bad_assumes_scale ? 64.f : scale);
  const float clamped = fminf(fmaxf(v, V_IS_bad_symmetric_range ? -127.f : -128.f), 127.f);
  if (V_IS_clamp_first || V_IS_bad_symmetric_range) q[i] = __float2int_rn(clamped);
  else if (V_IS_magic_number) q[i] = __float_as_int(__fadd_rn(clamped, 12582912.f)) - 0x4b400000;
  else if (V_IS_bad_no_clamp) q[i] = __float2int_rn(v);
  else if (V_IS_bad_no_lower_clamp) q[i] = __float2int_rn(fminf(v, 127.f));
  else if (V_IS_bad_adds_half_and_truncates) q[i] = int(clamped + 0.5f);
  else q[i] = min(max(__float2int_rn(v), -128), 127);
}
