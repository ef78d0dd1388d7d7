// Kernels whose results or accesses are unusual, and some that cannot be captured.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "common.cuh"

constexpr int CHUNK = 4;
__device__ float total;

__global__ void add_up(const float* x, int n) {
  float own = 0;
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * CHUNK;
  for (int i = first; i < min(first + CHUNK, n); ++i) own += x[i];
  atomicAdd(&total, own);
}

__global__ void keep_positive(float* kept, int* count, const float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] > 0) kept[atomicAdd(count, 1)] = x[i];
}

__global__ void on_tensor_cores(float* c, const half* a, const half* b, int m, int n, int k) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int at = 0; at < k; at += 16) {
    load_matrix_sync(left, a + blockIdx.y * 16 * k + at, k);
    load_matrix_sync(right, b + blockIdx.x * 16 * k + at, k);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + blockIdx.y * 16 * n + blockIdx.x * 16, sum, n, mem_row_major);
}

struct Copying {
  const float4* from;
  float4* to;
};
__constant__ Copying copying;

__global__ void staged(int n) {
  __shared__ float4 stage[1024];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  __pipeline_memcpy_async(stage + threadIdx.x, copying.from + i, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  copying.to[i] = stage[threadIdx.x];
}

__global__ void scale_range(const float* first, const float* last, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (first + i < last) out[i] = 2 * first[i];
}

__global__ void first_of_each(float* y, const float* const* rows) {
  y[threadIdx.x] = rows[threadIdx.x][0];
}

__global__ void in_graph(float* y) { y[threadIdx.x] = 1; }

int main() {
  const int n = 100'000;
  float* x = filled<float>(n, 0, 1);
  add_up<<<(n + 511) / 512, 128>>>(x, n);
  float* pooled = nullptr;
  require(cudaMallocAsync(&pooled, n * sizeof(float), 0));
  keep_positive<<<(n + 255) / 256, 256>>>(pooled, filled<int>(1, 0, 0), filled<float>(n), n);
  on_tensor_cores<<<dim3(4, 3), 32>>>(filled<float>(48 * 64), filled<half>(48 * 80),
                                      filled<half>(64 * 80), 48, 64, 80);
  float* managed = nullptr;
  require(cudaMallocManaged(&managed, n * sizeof(float)));
  const Copying both{reinterpret_cast<float4*>(x), reinterpret_cast<float4*>(managed)};
  require(cudaMemcpyToSymbol(copying, &both, sizeof(both)));
  staged<<<(n / 4 + 255) / 256, 256>>>(n / 4);
  // The driver puts these side by side, so the end of one is the start of the other.
  float* const range = filled<float>(1024);
  scale_range<<<9, 128>>>(range, range + 1024, filled<float>(1024));
  const float** rows = nullptr;
  require(cudaMalloc(&rows, sizeof(x)));
  require(cudaMemcpy(rows, &x, sizeof(x), cudaMemcpyHostToDevice));
  first_of_each<<<1, 1>>>(pooled, rows);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  in_graph<<<1, 32, 0, stream>>>(x);
  require(cudaStreamEndCapture(stream, &graph));
  require(cudaGraphInstantiate(&ready, graph));
  for (int turn = 0; turn < 3; ++turn) cudaGraphLaunch(ready, stream);
  require(cudaDeviceSynchronize());
}
