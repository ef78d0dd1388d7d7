// A tile that the source fixes.
#include "common.cuh"

#define TILE 8

static __global__ void matmul(float* c, const float* a, const float* b, int m, int n, int k) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  const int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < k; start += TILE) {
    left[threadIdx.y][threadIdx.x] =
        row < m && start + threadIdx.x < k ? a[row * k + start + threadIdx.x] : 0;
    right[threadIdx.y][threadIdx.x] =
        col < n && start + threadIdx.y < k ? b[(start + threadIdx.y) * n + col] : 0;
    __syncthreads();
    for (int at = 0; at < TILE; ++at) sum += left[threadIdx.y][at] * right[at][threadIdx.x];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

int main() {
  const int m = 1000, n = 1500, k = 700;
  float *a = filled<float>(m * k), *b = filled<float>(k * n), *c = filled<float>(m * n);
  const dim3 grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
  run_and_time(c, m * n, [&] { matmul<<<grid, dim3(TILE, TILE)>>>(c, a, b, m, n, k); });
}
