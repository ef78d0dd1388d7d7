// On sm_90 and later, each block of a pair reads the other's shared memory.
#include <cooperative_groups.h>
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#pragma tuner launch k<<<n / 128, 128>>>(y, x)
#pragma tuner expect y[i] = x[i ^ 128]
#if __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2) k(int* y, const int* x) {
  __shared__ int tile[128];
  const auto pair = cooperative_groups::this_cluster();
  const int i = blockIdx.x * 128 + threadIdx.x;
  tile[threadIdx.x] = x[i];
  pair.sync();
  y[i] = pair.map_shared_rank(tile, pair.block_rank() ^ 1)[threadIdx.x];
  pair.sync();
}
#else
__global__ void k(int* y, const int* x) {
  const int i = blockIdx.x * 128 + threadIdx.x;
  y[i] = x[i ^ 128];
}
#endif
