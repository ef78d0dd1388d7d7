// Several sizes, on several streams.
#include "common.cuh"

__global__ void saxpy(int n, float a, const float* x, const float* y, float* z) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) z[i] = a * x[i] + y[i];
}

int main() {
  const int most = 20'000'003;
  float *x = filled<float>(most), *y = filled<float>(most), *z = filled<float>(most);
  cudaStream_t streams[2];
  for (cudaStream_t& each : streams) cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking);
  for (const int n : {1000, 250'000, 1000})
    saxpy<<<(n + 63) / 64, 64, 0, streams[0]>>>(n, 2, x, y, z);
  require(cudaDeviceSynchronize());
  run_and_time(
      z, most, [&] { saxpy<<<(most + 63) / 64, 64, 0, streams[1]>>>(most, 2, x, y, z); },
      streams[1]);
}
