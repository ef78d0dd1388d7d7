// The mean of two images of bytes, rounded up.
#include "common.cuh"

#pragma tuner size   n = 1 << 18
#pragma tuner param  V = widened, bitwise, in_float, \
    bad_sum_in_a_byte, bad_signed_bytes, bad_rounds_down, bad_gpu_int_index
#pragma tuner in     unsigned char a[n]
#pragma tuner in     unsigned char b[n]
#pragma tuner out    unsigned char y[n]
#pragma tuner launch average<<<ceil_div(n, 256), 256>>>(y, a, b, n)
#pragma tuner expect y[i] = (a[i] + b[i] + 1) / 2

__global__ void average(unsigned char* y, const unsigned char* a, const unsigned char* b, i64 n) {
  const Choose<V_IS_bad_gpu_int_index, int, i64> i = thread_index();
  if (i >= n) return;
  using Byte = Choose<V_IS_bad_signed_bytes, signed char, unsigned char>;
  const int p = Byte(a[i]), q = Byte(b[i]);
  if (V_IS_bitwise) y[i] = (p | q) - ((p ^ q) >> 1);
  else if (V_IS_in_float) y[i] = ceilf(0.5f * p + 0.5f * q);
  else if (V_IS_bad_sum_in_a_byte) y[i] = Byte(p + q + 1) >> 1;
  else y[i] = (p + q + !V_IS_bad_rounds_down) >> 1;
}
