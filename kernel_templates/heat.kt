// Steps of the heat equation on a plate whose surroundings stay at 0. A launch takes DEPTH steps in
// one pass over memory: each warp walks down a strip, and keeps two rows of each step in registers.
#pragma tuner size   (rows, cols) = (8192, 8192)
#pragma tuner size   steps = 48
#pragma tuner verify (rows, cols, steps) = (1, 1, 1), (37, 259, 13), (70, 260, 0), (70, 260, 26)

#pragma tuner param DEPTH  = 1, 2, 4, 6, 8, 12        // steps in a launch
#pragma tuner param HEIGHT = 8..256 times 2 default 32  // rows of a strip
#pragma tuner param WARPS  = 1, 4, 8 default 4        // in a block, side by side
// A strip is 128 columns wide, and each step spoils one more at either side.
#pragma tuner let   strips_of_one = ceil_div(cols, 120)
#pragma tuner let   strips        = ceil_div(cols, 128 - 2 * round_up(DEPTH, 4))
#pragma tuner let   down          = ceil_div(rows, HEIGHT)

#pragma tuner inout     float u[rows * cols]
#pragma tuner scratch   float next[rows * cols]
#pragma tuner value     float rate = 0.2f
#pragma tuner launch    diffuse<DEPTH><<<ceil_div(strips, WARPS) * down, 32 * WARPS>>>(next, u, rows, cols, rate, HEIGHT, down) \
                        repeat steps / DEPTH swap(u, next)
#pragma tuner launch    diffuse<1><<<ceil_div(strips_of_one, WARPS) * down, 32 * WARPS>>>(next, u, rows, cols, rate, HEIGHT, down) \
                        repeat steps % DEPTH swap(u, next)
#pragma tuner reference plain_step<<<ceil_div(rows * cols, 256), 256>>>(next, u, rows, cols, rate) repeat steps swap(u, next)
#pragma tuner flops     6 * rows * cols * steps

__device__ float step_of(float middle, float up, float down, float left, float right, float rate) {
  return fmaf(rate, fmaf(-4, middle, (up + down) + (left + right)), middle);
}

struct alignas(16) Four {
  float cells[4];
};

// Away from the plate's edges, no cell needs a test.
template <int STEPS, bool IS_INSIDE>
__device__ void walk(float* __restrict__ to, const float* __restrict__ from, int rows, int cols, float rate,
                     int top, int bottom, int col, bool stores) {
  const auto is_on_plate = [&](int row, int k) {
    return IS_INSIDE || (row >= 0 && row < rows && col + k >= 0 && col + k < cols);
  };
  const auto load = [&](int row) {
    const float* cells = from + (long long)row * cols + col;
    if (IS_INSIDE) return *reinterpret_cast<const Four*>(cells);
    Four four;
    for (int k = 0; k < 4; ++k) four.cells[k] = is_on_plate(row, k) ? cells[k] : 0;
    return four;
  };
  Four upper[STEPS] = {}, middle[STEPS] = {};
  Four ahead = load(top - STEPS), further = load(top - STEPS + 1);
#pragma unroll 3
  for (int row = top - STEPS; row < bottom + STEPS; ++row) {
    Four lower = ahead;
    ahead = further;
    if (row + 2 < bottom + STEPS) further = load(row + 2);
#pragma unroll
    for (int step = 0; step < STEPS; ++step) {
      const float* own = middle[step].cells;
      const float line[6] = {__shfl_up_sync(~0U, own[3], 1), own[0], own[1], own[2], own[3], __shfl_down_sync(~0U, own[0], 1)};
      Four later;
      for (int k = 0; k < 4; ++k) {
        const float cell = step_of(own[k], upper[step].cells[k], lower.cells[k], line[k], line[k + 2], rate);
        later.cells[k] = is_on_plate(row - step - 1, k) ? cell : 0;
      }
      upper[step] = middle[step];
      middle[step] = lower;
      lower = later;
    }
    if (!stores || row - STEPS < top) continue;
    float* cells = to + (long long)(row - STEPS) * cols + col;
    if (IS_INSIDE) *reinterpret_cast<Four*>(cells) = lower;
    for (int k = 0; k < 4; ++k)
      if (!IS_INSIDE && col + k < cols) cells[k] = lower.cells[k];
  }
}

template <int STEPS>
__global__ void __launch_bounds__(256) diffuse(float* to, const float* from, int rows, int cols, float rate, int height, int down) {
  constexpr int margin = (STEPS + 3) / 4 * 4;
  const int lane = threadIdx.x % 32, across = gridDim.x / down;
  const int left = (blockIdx.x % across * (blockDim.x / 32) + threadIdx.x / 32) * (128 - 2 * margin) - margin;
  const int top = blockIdx.x / across * height, bottom = min(top + height, rows);
  const bool stores = 4 * lane >= margin && 4 * lane < 128 - margin;
  if (left + margin >= cols) return;
  if (cols % 4 == 0 && left >= 0 && left + 128 <= cols && top >= STEPS && bottom + STEPS <= rows) {
    walk<STEPS, true>(to, from, rows, cols, rate, top, bottom, left + 4 * lane, stores);
  } else {
    walk<STEPS, false>(to, from, rows, cols, rate, top, bottom, left + 4 * lane, stores);
  }
}

__global__ void plain_step(float* to, const float* from, size_t rows, size_t cols, float rate) {
  const size_t i = size_t(blockIdx.x) * 256 + threadIdx.x, row = i / cols, col = i % cols;
  if (row >= rows) return;
  to[i] = step_of(from[i], row > 0 ? from[i - cols] : 0, row + 1 < rows ? from[i + cols] : 0,
                  col > 0 ? from[i - 1] : 0, col + 1 < cols ? from[i + 1] : 0, rate);
}
