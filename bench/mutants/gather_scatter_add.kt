// Adds each element to the slot that its index names, in whatever order the atomics land.
#include "common.cuh"

#pragma tuner size   n = 1 << 14
#pragma tuner size   slots = 1 << 11
#pragma tuner require slots >= 1 and slots < 1 << 31 and n <= 64 * slots
#pragma tuner param  V = atomic, backwards, compare_and_swap, \
    bad_overwrites, bad_skips_negative, bad_skips_small, bad_no_tail, bad_gpu_no_atomic
#pragma tuner in     int slot[n] = (i * 40503 >> 3) % slots
#pragma tuner in     float x[n]
#pragma tuner inout  float y[slots]
#pragma tuner launch scatter<<<ceil_div(n, 512), 256>>>(y, x, slot, n)
#pragma tuner reference plain_scatter<<<1, 1>>>(y, x, slot, n)

__global__ void plain_scatter(float* y, const float* x, const int* slot, i64 n) {
  for (i64 i = 0; i < n; ++i) y[slot[i]] += x[i];
}

__device__ void add_by_swapping(float* to, float v) {
  int* const bits = reinterpret_cast<int*>(to);
  for (int guess = 0;;) {
    const int seen = atomicCAS(bits, guess, __float_as_int(__int_as_float(guess) + v));
    if (seen == guess) return;
    guess = seen;
  }
}

__global__ void scatter(float* y, const float* x, const int* slot, i64 n) {
  const i64 first = 2 * thread_index();
  if (V_IS_bad_no_tail && first + 2 > n) return;
  for (i64 j = first; j < first + 2 && j < n; ++j) {
    const i64 i = V_IS_backwards ? n - 1 - j : j;
    if (V_IS_bad_skips_negative && x[i] <= 0) continue;
    if (V_IS_bad_skips_small && fabsf(x[i]) < 1e-6f) continue;
    if (V_IS_compare_and_swap) add_by_swapping(&y[slot[i]], x[i]);
    else if (V_IS_bad_overwrites) y[slot[i]] = x[i];
    else if (V_IS_bad_gpu_no_atomic) y[slot[i]] += x[i];
    else atomicAdd(&y[slot[i]], x[i]);
  }
}
