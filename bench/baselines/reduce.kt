#pragma tuner scratch  char for_cub[1 << 20]
#pragma tuner baseline CUB(total, x, n, for_cub, 1 << 20, stream)

#ifdef TUNER_HOST
#include <cub/device/device_reduce.cuh>

cudaError_t CUB(float* total, const float* x, size_t n, void* workspace, size_t bytes, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(workspace, bytes, x, total, n, stream);
}
#endif
