// Shared memory in a function that stays one, at file scope and dynamic; with debugging lines.
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#pragma tuner options -lineinfo --maxrregcount=32
#pragma tuner launch k<<<n / 1024, dim3(16, 8, 8), 1024 * sizeof(int)>>>(y, x)
#pragma tuner expect y[i] = x[i ^ 33] + x[i ^ 65] + x[i / 1024 * 1024]
__shared__ int first;
__device__ __noinline__ int swapped(int own, int rank) {
  __shared__ int slots[1024];
  slots[rank] = own;
  __syncthreads();
  return slots[rank ^ 33];
}
extern "C" __global__ void k(int* y, const int* x) {
  extern __shared__ int wait[];
  const int rank = (threadIdx.z * 8 + threadIdx.y) * 16 + threadIdx.x, i = blockIdx.x * 1024 + rank;
  wait[rank] = x[i];
  if (rank == 0) first = x[i];
  if (__syncthreads_or(x[i] < 0)) printf("negative; {\n");
  y[i] = swapped(x[i], rank) + wait[rank ^ 65] + first;
}
