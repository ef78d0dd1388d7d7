// In a child process that leaves by _exit(). It is built with fast math and per-thread streams.
#include <sys/wait.h>
#include <unistd.h>

#include "common.cuh"

template <int THREADS, class Combine>
__device__ float combined(float own, float* shared, Combine combine) {
  __syncthreads();
  shared[threadIdx.x] = own;
  for (int half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      shared[threadIdx.x] = combine(shared[threadIdx.x], shared[threadIdx.x + half]);
  }
  __syncthreads();
  return shared[0];
}

template <class T, int THREADS>
__global__ void softmax(T* y, const T* x, int cols) {
  extern __shared__ float shared[];
  x += size_t(blockIdx.x) * cols;
  y += size_t(blockIdx.x) * cols;
  float most = -INFINITY, sum = 0;
  for (int col = threadIdx.x; col < cols; col += THREADS) most = fmaxf(most, x[col]);
  most = combined<THREADS>(most, shared, [](float a, float b) { return fmaxf(a, b); });
  for (int col = threadIdx.x; col < cols; col += THREADS) sum += y[col] = expf(x[col] - most);
  sum = combined<THREADS>(sum, shared, [](float a, float b) { return a + b; });
  for (int col = threadIdx.x; col < cols; col += THREADS) y[col] /= sum;
}

int main() {
  if (int status = 0; fork() != 0) return wait(&status), status;
  const int rows = 9000, cols = 2000;
  float *x = filled<float>(rows * cols, -9, 9), *y = filled<float>(rows * cols);
  run_and_time(y, rows * cols, [&] { softmax<float, 1024><<<rows, 1024, 4096>>>(y, x, cols); });
  fflush(stdout);
  _exit(0);
}
