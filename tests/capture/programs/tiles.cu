// Tensor maps, and a cluster.
#include <cuda.h>

#include "common.cuh"

template <int TILE_ROWS>
__global__ void twice(const __grid_constant__ CUtensorMap from,
                      const __grid_constant__ CUtensorMap to, int rows, int cols) {
  __shared__ alignas(1024) float tile[TILE_ROWS * 32];
  __shared__ unsigned long long arrival;
  const unsigned barrier = __cvta_generic_to_shared(&arrival),
                 place = __cvta_generic_to_shared(tile);
  const int x = blockIdx.x * 32, y = blockIdx.y * TILE_ROWS;
  if (x >= cols || y >= rows) return;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier)
                 : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"(TILE_ROWS * 128)
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{%2, %3}], [%4];" ::"r"(place),
        "l"(&from), "r"(x), "r"(y), "r"(barrier)
        : "memory");
  }
  __syncthreads();
  asm volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], 0; @!done "
      "bra again; }" ::"r"(barrier)
      : "memory");
  for (int at = threadIdx.x; at < TILE_ROWS * 32; at += blockDim.x) tile[at] *= 2;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(&to),
      "r"(x), "r"(y), "r"(place)
      : "memory");
}

int main() {
  const int rows = 6000, cols = 4096;
  float* arrays[] = {filled<float>(rows * cols), filled<float>(rows * cols)};
  CUtensorMap maps[2];
  const cuuint64_t dims[] = {cols, rows}, strides[] = {cols * 4};
  const cuuint32_t box[] = {32, 16}, steps[] = {1, 1};
  for (int each = 0; each < 2; ++each) {
    if (cuTensorMapEncodeTiled(&maps[each], CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, arrays[each], dims,
                               strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                               CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
      return 1;
  }
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{dim3(cols / 32, rows / 16), dim3(128), 0, 0, &cluster, 1};
  run_and_time(arrays[1], rows * cols,
               [&] { cudaLaunchKernelEx(&config, twice<16>, maps[0], maps[1], rows, cols); });
}
