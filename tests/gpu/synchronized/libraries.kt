// CUB's scan, and a grid barrier with as many blocks as fit.
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#include <cooperative_groups.h>
#include <cub/block/block_scan.cuh>
#pragma tuner scratch int sums[n]
#pragma tuner launch k<<<resident_blocks(k), 256>>>(y, x, sums, n) with cooperative
#pragma tuner expect y[i] = prefix(x, n - 1 - i)
__device__ int prefix(const int* x, int last) {
  int sum = 0;
  for (int i = last / 256 * 256; i <= last; ++i) sum += x[i];
  return sum;
}
__global__ void __launch_bounds__(256, 8) k(int* y, const int* x, int* sums, int n) {
  using Scan = cub::BlockScan<int, 256>;
  __shared__ Scan::TempStorage storage;
  const auto grid = cooperative_groups::this_grid();
  for (int i = grid.thread_rank(); i < n; i += grid.size()) {
    Scan(storage).InclusiveSum(x[i], sums[i]);
    __syncthreads();
  }
  grid.sync();
  for (int i = grid.thread_rank(); i < n; i += grid.size()) y[i] = sums[n - 1 - i];
}
