// Reads x through a tensor map and two textures, in clusters, and then adds one in a dependent launch.
#include <cooperative_groups.h>
#include <cuda.h>

#pragma tuner size      (rows, cols) = (64, 256)
#pragma tuner param     ROWS = 4, 8
#pragma tuner param     SWIZZLE = 0, 128
#pragma tuner require   rows % ROWS == 0 and cols % 64 == 0

#pragma tuner in        float x[rows * cols]
#pragma tuner out       float y[rows * cols]
#pragma tuner tensormap map = x dims(cols, rows) box(32, ROWS) swizzle(SWIZZLE) promotion(128)
#pragma tuner texture   flat = x
#pragma tuner texture   image = x dims(cols, rows) border

#pragma tuner launch    gather<<<dim3(cols / 32, rows / ROWS), dim3(32, ROWS)>>>(y, map, flat, image, cols) \
                          with cluster(2), carveout(50)
#pragma tuner launch    add_one<<<rows * cols / 64, 64>>>(y) with dependent
#pragma tuner expect    y[i] = x[i ^ 32] + 2 * x[i] + (i % cols ? 4 * x[i - 1] : 0) + 1

__global__ void gather(float* y, const __grid_constant__ CUtensorMap map, cudaTextureObject_t flat,
                       cudaTextureObject_t image, int cols) {
  __shared__ alignas(1024) float tile[ROWS * 32];
  __shared__ unsigned long long barrier;
  const unsigned arrived = __cvta_generic_to_shared(&barrier);
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * ROWS + threadIdx.y;
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(arrived) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "n"(ROWS * 128));
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
        ::"r"(unsigned(__cvta_generic_to_shared(tile))), "l"(&map), "r"(col), "r"(row), "r"(arrived) : "memory");
  }
  __syncthreads();
  for (int done = 0; !done;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(arrived) : "memory");
  }
  const auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  const float* neighbour = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1);
  const size_t i = size_t(row) * cols + col;
  y[i] = neighbour[threadIdx.y * 32 + (threadIdx.x ^ (SWIZZLE ? threadIdx.y * 4 : 0))] +
         2 * tex1Dfetch<float>(flat, i) + 4 * tex2D<float>(image, col - 0.5f, row + 0.5f);
  cluster.sync();
}

__global__ void add_one(float* y) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  y[size_t(blockIdx.x) * 64 + threadIdx.x] += 1;
}
