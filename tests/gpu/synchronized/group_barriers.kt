// The barriers of cooperative groups, in a loop whose length the compiler does not know.
#include <cooperative_groups.h>
#pragma tuner size   n = 1 << 22
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#pragma tuner launch k<<<n / 1024, 512>>>(y, x, 1024)
#pragma tuner expect y[i] = sum_of(x + i / 1024 * 1024)
__device__ int sum_of(const int* x) {
  int sum = 0;
  for (int at = 0; at < 1024; ++at) sum += x[at];
  return sum;
}
__global__ void k(int* y, const int* x, int width) {
  __shared__ int tile[1024];
  const auto block = cooperative_groups::this_thread_block();
  const int t = threadIdx.x, first = blockIdx.x * width;
  for (int at = t; at < width; at += blockDim.x) tile[at] = x[first + at];
  for (int gap = width / 2; gap > 0; gap /= 2) {
    const int low = 2 * t - (t & (gap - 1));
    block.sync();
    tile[low] = tile[low + gap] += tile[low];
  }
  block.sync();
  for (int at = t; at < width; at += blockDim.x) y[first + at] = tile[at];
}
