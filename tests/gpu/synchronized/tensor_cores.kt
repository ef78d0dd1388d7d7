// Each warp multiplies its own tile by the identity, with only __syncwarp() between the steps.
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#include <mma.h>
#pragma tuner launch k<<<n / 1024, 128>>>(y, x)
#pragma tuner expect y[i] = x[i]
using namespace nvcuda::wmma;
__global__ void k(int* y, const int* x) {
  __shared__ __align__(32) half tiles[4][2][256];
  __shared__ __align__(32) float products[4][256];
  const int warp = threadIdx.x / 32, start = blockIdx.x * 1024 + warp * 256;
  for (int at = threadIdx.x % 32; at < 256; at += 32) {
    tiles[warp][0][at] = x[start + at];
    tiles[warp][1][at] = int(at % 17 == 0);
  }
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> product;
  load_matrix_sync(left, tiles[warp][0], 16);
  load_matrix_sync(right, tiles[warp][1], 16);
  fill_fragment(product, 0);
  // Lanes may part at this store, and the product needs them all.
  const_cast<volatile float*>(products[warp])[threadIdx.x % 32] = 1;
  mma_sync(product, left, right, product);
  __syncwarp();
  store_matrix_sync(products[warp], product, 16, mem_row_major);
  __syncwarp();
  for (int at = threadIdx.x % 32; at < 256; at += 32) y[start + at] = products[warp][at];
}
