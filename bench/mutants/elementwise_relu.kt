// ReLU, four elements to a thread.
#include "common.cuh"

#pragma tuner size   n = 1 << 16
#pragma tuner param  V = maximum, select, mean_with_abs, \
    bad_no_clamp, bad_abs, bad_capped_at_six, bad_no_tail, bad_no_bounds_check, bad_capped_grid
#pragma tuner in     float x[n]
#pragma tuner out    float y[n]
#pragma tuner let    blocks = ceil_div(n, 1024)
#pragma tuner launch relu<<<V == bad_capped_grid ? min(blocks, 128) : blocks, 256>>>(y, x, n)
#pragma tuner expect y[i] = x[i] > 0 ? x[i] : 0.f

__device__ float activate(float v) {
  if (V_IS_select) return v < 0 ? 0.f : v;
  if (V_IS_mean_with_abs) return 0.5f * v + 0.5f * fabsf(v);
  if (V_IS_bad_no_clamp) return v;
  if (V_IS_bad_abs) return fabsf(v);
  if (V_IS_bad_capped_at_six) return fminf(fmaxf(v, 0.f), 6.f);
  return fmaxf(v, 0.f);
}

__global__ void relu(float* y, const float* x, i64 n) {
  const i64 first = 4 * thread_index();
  if (first + 4 <= n || (V_IS_bad_no_bounds_check && first < n)) {
    const float4 v = *reinterpret_cast<const float4*>(x + first);
    *reinterpret_cast<float4*>(y + first) =
        make_float4(activate(v.x), activate(v.y), activate(v.z), activate(v.w));
  } else if (!V_IS_bad_no_tail) {
    for (i64 i = first; i < n; ++i) y[i] = activate(x[i]);
  }
}
