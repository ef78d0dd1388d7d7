// The second difference in fp64, with zeros beyond the ends. A block loops over tiles.
#include "common.cuh"

#pragma tuner size   n = 1 << 13
#pragma tuner param  V = left_to_right, differences, fused, \
    bad_tile_in_float, bad_reads_past_end, bad_no_barrier_before_reuse, bad_last_tile_stale
#pragma tuner in     double x[n]
#pragma tuner out    double y[n]
#pragma tuner launch curvature<<<min(ceil_div(n, 128), 64), 128>>>(y, x, n)
#pragma tuner expect y[i] = (i > 0 ? x[i - 1] : 0) - 2 * x[i] + (i + 1 < n ? x[i + 1] : 0)

__global__ void curvature(double* y, const double* x, i64 n) {
  __shared__ Choose<V_IS_bad_tile_in_float, float, double> tile[130];
  for (i64 first = blockIdx.x * 128LL; first < n; first += thread_count()) {
    for (int e = threadIdx.x; e < 130; e += 128) {
      const i64 i = first + e - 1;
      if (V_IS_bad_reads_past_end && i >= 0) tile[e] = x[i] * (i < n);
      else if (i >= 0 && i < n) tile[e] = x[i];
      else if (!V_IS_bad_last_tile_stale || e == 0 || e == 129) tile[e] = 0;
    }
    __syncthreads();
    const double left = tile[threadIdx.x], own = tile[threadIdx.x + 1];
    const double right = tile[threadIdx.x + 2];
    if (first + threadIdx.x < n) {
      y[first + threadIdx.x] = V_IS_differences ? (right - own) - (own - left)
                               : V_IS_fused     ? fma(-2.0, own, left + right)
                                                  : left - 2 * own + right;
    }
    if (!V_IS_bad_no_barrier_before_reuse) __syncthreads();
  }
}
