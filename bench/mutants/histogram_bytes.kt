// Counts each value of a byte, first in shared memory.
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = shared_bins, global_bins, two_copies, \
    bad_seven_bits, bad_skips_zero, bad_counts_in_a_byte, bad_dirty_shared, \
    bad_no_barrier_after_clear, bad_no_barrier_before_flush, bad_gpu_no_atomic
#pragma tuner in     unsigned char x[n]
#pragma tuner inout  unsigned counts[256] = 0
#pragma tuner launch histogram<<<ceil_div(n, 2048), 128>>>(counts, x, n)
#pragma tuner reference plain_histogram<<<ceil_div(n, 256), 256>>>(counts, x, n)

__global__ void plain_histogram(unsigned* counts, const unsigned char* x, i64 n) {
  if (thread_index() < n) atomicAdd(&counts[x[thread_index()]], 1u);
}

__global__ void histogram(unsigned* counts, const unsigned char* x, i64 n) {
  constexpr int copies = V_IS_two_copies ? 2 : 1;
  __shared__ unsigned bins[copies * 256];
  for (int b = threadIdx.x; b < copies * 256 && !V_IS_bad_dirty_shared; b += 128) bins[b] = 0;
  if (!V_IS_bad_no_barrier_after_clear) __syncthreads();
  unsigned* const own = V_IS_global_bins ? counts : bins + threadIdx.x % copies * 256;
  for (i64 k = 0, i = blockIdx.x * 2048LL + threadIdx.x; k < 16 && i < n; ++k, i += 128) {
    if (V_IS_bad_skips_zero && x[i] == 0) continue;
    if (V_IS_bad_gpu_no_atomic) ++own[x[i]];
    else atomicAdd(&own[V_IS_bad_seven_bits ? x[i] & 127 : x[i]], 1u);
  }
  if (!V_IS_bad_no_barrier_before_flush) __syncthreads();
  for (int b = threadIdx.x; b < copies * 256; b += 128)
    atomicAdd(&counts[b % 256], V_IS_bad_counts_in_a_byte ? bins[b] & 255 : bins[b]);
}
