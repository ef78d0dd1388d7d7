// C = A B' from signed bytes to 32 bits, four terms at a time.
#include "common.cuh"

#pragma tuner size   m = 32
#pragma tuner size   n = 32
#pragma tuner size   k = 64
#pragma tuner require k <= 65536
#pragma tuner param  V = forwards, backwards, in_double, \
    bad_unsigned_bytes, bad_no_k_tail, bad_products_in_a_byte, bad_assumes_square
#pragma tuner in     signed char a[m * k]
#pragma tuner in     signed char b[n * k]
#pragma tuner out    int c[m * n]
#pragma tuner launch gemm<<<ceil_div(m * n, 128), 128>>>(c, a, b, m, n, k)
#pragma tuner expect c[i] = dot(a + i / n * k, b + i % n * k, k)

__device__ int dot(const signed char* a, const signed char* b, int k) {
  int sum = 0;
  for (int p = 0; p < k; ++p) sum += a[p] * b[p];
  return sum;
}

__global__ void gemm(int* c, const signed char* a, const signed char* b, i64 m, i64 n, int k) {
  using Byte = Choose<V_IS_bad_unsigned_bytes, unsigned char, signed char>;
  const i64 i = thread_index(), row = i / n, col = i % n;
  if (row >= m) return;
  const int groups = V_IS_bad_no_k_tail ? k / 4 : (k + 3) / 4;
  Choose<V_IS_in_double, double, int> sum = 0;
  for (int group = 0; group < groups; ++group) {
    const int first = 4 * (V_IS_backwards ? groups - 1 - group : group);
    for (int p = first; p < first + 4 && p < k; ++p) {
      const int product = Byte(a[row * k + p]) * Byte(b[col * k + p]);
      sum += V_IS_bad_products_in_a_byte ? Byte(product) : product;
    }
  }
  c[row * (V_IS_bad_assumes_square ? m : n) + col] = sum;
}
