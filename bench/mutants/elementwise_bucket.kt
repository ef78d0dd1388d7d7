// The bucket of each key: its remainder, never negative. There is at least one bucket.
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = corrected, twice, in_double, \
    bad_masks, bad_keeps_sign, bad_abs, bad_float_quotient
#pragma tuner value  int buckets = 16
#pragma tuner in     int x[n]
#pragma tuner out    int y[n]
#pragma tuner launch bucket<<<ceil_div(n, 256), 256>>>(y, x, buckets, n)
#pragma tuner expect y[i] = modulo(x[i], max(buckets, 1))

__device__ int modulo(i64 key, i64 m) { return (key % m + m) % m; }

__global__ void bucket(int* y, const int* x, int buckets, i64 n) {
  const i64 i = thread_index();
  if (i >= n) return;
  const int key = x[i], m = max(buckets, 1), rest = key % m;
  if (V_IS_twice) y[i] = (i64(rest) + m) % m;
  else if (V_IS_in_double) y[i] = key - floor(double(key) / m) * m;
  else if (V_IS_bad_masks) y[i] = key & (m - 1);
  else if (V_IS_bad_keeps_sign) y[i] = rest;
  else if (V_IS_bad_abs) y[i] = abs(rest);
  else if (V_IS_bad_float_quotient) y[i] = key - i64(floorf(float(key) / m)) * m;
  else y[i] = rest < 0 ? rest + m : rest;
}
