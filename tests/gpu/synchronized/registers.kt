// A full block whose threads need all the registers that they can have.
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#pragma tuner options --maxrregcount=64
#pragma tuner launch k<<<n / 1024, 1024>>>(y, x)
#pragma tuner expect y[i] = 80 * x[i ^ 64]
__global__ void k(int* y, const volatile int* x) {
  __shared__ int tile[1024];
  const int i = blockIdx.x * 1024 + threadIdx.x;
  int held[80], sum = 0;
#pragma unroll
  for (int k = 0; k < 80; ++k) held[k] = x[i];
#pragma unroll
  for (int k = 79; k >= 0; --k) {
    tile[threadIdx.x] = held[k];
    __syncthreads();
    sum += tile[threadIdx.x ^ 64];
    __syncthreads();
  }
  y[i] = sum;
}
