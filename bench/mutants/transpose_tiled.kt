// A transpose through shared memory. Each block takes two tiles in turn.
#include "common.cuh"

#pragma tuner size   rows = 128
#pragma tuner size   cols = 128
#pragma tuner param  V = padded, swizzled, direct, \
    bad_no_barrier_after_load, bad_no_barrier_before_reuse, bad_square_only, bad_full_tiles_only, \
    bad_no_store_guard
#pragma tuner in     float x[rows * cols]
#pragma tuner out    float y[cols * rows]
#pragma tuner let    tiles = ceil_div(rows, 32) * ceil_div(cols, 32)
#pragma tuner launch transpose<<<ceil_div(tiles, 2), dim3(32, 4)>>>(y, x, rows, cols, tiles)
#pragma tuner expect y[i] = x[i % rows * cols + i / rows]

__global__ void transpose(float* y, const float* x, i64 rows, i64 cols, i64 tiles) {
  __shared__ float tile[32][V_IS_swizzled ? 32 : 33];
  const auto at = [&](int r, int c) -> float& { return tile[r][V_IS_swizzled ? c ^ r : c]; };
  const int tx = threadIdx.x;
  const i64 across = (cols + 31) / 32;
  for (i64 t = blockIdx.x; t < tiles; t += gridDim.x) {
    const i64 top = t / across * 32, left = t % across * 32;
    if (V_IS_bad_full_tiles_only && (top + 32 > rows || left + 32 > cols)) continue;
    for (int r = threadIdx.y; r < 32 && !V_IS_direct; r += 4)
      if (top + r < rows && left + tx < cols) at(r, tx) = x[(top + r) * cols + left + tx];
    if (!V_IS_bad_no_barrier_after_load) __syncthreads();
    for (int c = threadIdx.y; c < 32; c += 4) {
      if (top + tx >= rows || (left + c >= cols && !V_IS_bad_no_store_guard)) continue;
      y[(left + c) * (V_IS_bad_square_only ? cols : rows) + top + tx] =
          V_IS_direct ? x[(top + tx) * cols + left + c] : at(tx, c);
    }
    if (!V_IS_bad_no_barrier_before_reuse) __syncthreads();
  }
}
