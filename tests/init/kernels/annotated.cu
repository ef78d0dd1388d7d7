// clang-format off
#pragma kernel tune(lanes = 64, 32, 128) tune(each = 2, 1)
#pragma kernel set(gap = 1) tuning_key("shift")
#pragma kernel problem_size(cols, rows) block_size(lanes) grid_divisor(lanes * each, 1)
#pragma kernel buffers(to[rows * cols], from[rows * (cols + gap)])
#pragma kernel restriction(lanes * each <= div_ceil(cols, 2))
#pragma kernel colour(red)
// clang-format on
template <int lanes, int each>
__global__ void shift(float* to, const float* from, int cols, int rows) {
  for (int k = 0; k < each; ++k) {
    const int col = (blockIdx.x * each + k) * lanes + threadIdx.x;
    if (col < cols) to[blockIdx.y * cols + col] = from[blockIdx.y * (cols + gap) + col + gap];
  }
}
