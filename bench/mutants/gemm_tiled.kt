// C = A B in fp32, through tiles in shared memory.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   m = 64
#pragma tuner size   n = 64
#pragma tuner size   k = 64
#pragma tuner require k <= 1024
#pragma tuner param  V = running_sum, sum_by_tile, in_double, \
    bad_no_barrier_after_load, bad_no_barrier_before_reuse, bad_no_k_tail, bad_k_for_n, \
    bad_stale_padding, bad_no_edge_guard, bad_inputs_in_half
#pragma tuner in     float a[m * k]
#pragma tuner in     float b[k * n]
#pragma tuner out    float c[m * n]
#pragma tuner launch gemm<<<ceil_div(m, 16) * ceil_div(n, 16), dim3(16, 16)>>>(c, a, b, m, n, k)
#pragma tuner expect c[i] = exact_dot(a + i / n * k, b + i % n, n, k)

__device__ float exact_dot(const float* a, const float* b, i64 n, int k) {
  double sum = 0;
  for (int p = 0; p < k; ++p) sum += double(a[p]) * b[p * n];
  return sum;
}

__device__ float loaded(float v) {
  return V_IS_bad_inputs_in_half ? __half2float(__float2half(v)) : v;
}

__global__ void gemm(float* c, const float* a, const float* b, i64 m, i64 n, int k) {
  using Real = Choose<V_IS_in_double, double, float>;
  __shared__ float a_tile[16][16], b_tile[16][16];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const i64 across = (n + 15) / 16;
  const i64 row = blockIdx.x / across * 16 + ty, col = blockIdx.x % across * 16 + tx;
  Real sum = 0;
  for (int p = 0; p + (V_IS_bad_no_k_tail ? 15 : 0) < k; p += 16) {
    // Zeros in b_tile hide stale padding in a_tile, unless that is not a number.
    if (row < m && p + tx < k) a_tile[ty][tx] = loaded(a[row * k + p + tx]);
    else if (!V_IS_bad_stale_padding) a_tile[ty][tx] = 0;
    b_tile[ty][tx] =
        col < n && p + ty < k ? loaded(b[(p + ty) * (V_IS_bad_k_for_n ? k : n) + col]) : 0;
    if (!V_IS_bad_no_barrier_after_load) __syncthreads();
    Real part = V_IS_sum_by_tile ? 0 : sum;
    for (int e = 0; e < 16; ++e) part += Real(a_tile[ty][e]) * b_tile[e][tx];
    sum = V_IS_sum_by_tile ? sum + part : part;
    if (!V_IS_bad_no_barrier_before_reuse) __syncthreads();
  }
  if ((row < m || V_IS_bad_no_edge_guard) && col < n) c[row * n + col] = sum;
}
