// A step of the heat equation on a grid with insulated edges, through a tile with a halo.
#include "common.cuh"

#pragma tuner size   height = 64
#pragma tuner size   width = 64
#pragma tuner param  V = sum_first, differences, in_double, \
    bad_no_barrier, bad_height_for_width, bad_wraps_round_edge, bad_no_lower_halo, \
    bad_assumes_rate, bad_never_negative
#pragma tuner value  float rate = 0.125f
#pragma tuner in     float u[height * width]
#pragma tuner out    float next[height * width]
#pragma tuner launch heat<<<ceil_div(height, 16) * ceil_div(width, 16), dim3(16, 16)>>>( \
    next, u, rate, height, width)
#pragma tuner expect next[i] = exact_step(u, rate, i / width, i % width, height, width)

__device__ float exact_step(const float* u, double rate, i64 y, i64 x, i64 height, i64 width) {
  const auto at = [&](i64 row, i64 col) -> double {
    return u[clamp_index(row, height) * width + clamp_index(col, width)];
  };
  const double around = at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1);
  return at(y, x) + rate * (around - 4 * at(y, x));
}

__global__ void heat(float* next, const float* u, float rate, i64 height, i64 width) {
  __shared__ float tile[18][18];
  const i64 across = (width + 15) / 16;
  const i64 top = blockIdx.x / across * 16, left = blockIdx.x % across * 16;
  // Right only where the last tile is full.
  const i64 limit = V_IS_bad_wraps_round_edge ? across * 16 : width;
  const int tile_rows = V_IS_bad_no_lower_halo ? 17 : 18;
  for (int e = threadIdx.y * 16 + threadIdx.x; e < 18 * tile_rows; e += 256) {
    const i64 row = clamp_index(top + e / 18 - 1, V_IS_bad_height_for_width ? width : height);
    tile[e / 18][e % 18] = u[row * width + clamp_index(left + e % 18 - 1, limit) % width];
  }
  if (!V_IS_bad_no_barrier) __syncthreads();
  const int y = threadIdx.y + 1, x = threadIdx.x + 1;
  if (top + y > height || left + x > width) return;
  if (V_IS_bad_assumes_rate) rate = 0.125f;
  const Choose<V_IS_in_double, double, float> own = tile[y][x], north = tile[y - 1][x],
      south = tile[y + 1][x], west = tile[y][x - 1], east = tile[y][x + 1];
  const float result = V_IS_differences
      ? own + rate * (((north - own) + (south - own)) + ((west - own) + (east - own)))
      : own + rate * (north + south + west + east - 4 * own);
  next[(top + y - 1) * width + left + x - 1] =
      V_IS_bad_never_negative ? fmaxf(result, 0.f) : result;
}
