// The driver API, with code from a cubin and the arguments in one buffer.
extern "C" __global__ void histogram(unsigned* counts, const unsigned char* bytes, size_t n) {
  extern __shared__ unsigned own[];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}

#include <cuda.h>

#include "common.cuh"

// With about as many bytes as L2 holds, the time would depend on where they lie.
int main() {
  struct {
    unsigned* counts;
    unsigned char* bytes;
    size_t n;
  } arguments{filled<unsigned>(256, 0, 0), filled<unsigned char>(200'000'000, 0, 255.9f),
              200'000'000};
  CUmodule module;
  CUfunction function;
  if (cuModuleLoad(&module, "histogram.cubin") ||
      cuModuleGetFunction(&function, module, "histogram"))
    return 1;
  size_t size = sizeof(arguments);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  run_and_time(arguments.counts, 256,
               [&] { cuLaunchKernel(function, 120, 1, 1, 256, 1, 1, 1024, 0, nullptr, extra); });
}
