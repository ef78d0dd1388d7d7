// A producer warp and a consumer warp, with barriers in inline PTX.
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#pragma tuner launch k<<<n / 128, 64>>>(y, x)
#pragma tuner expect y[i] = x[i ^ 5]
__global__ void k(int* y, const int* x) {
  __shared__ int a[32];
  for (int step = 0; step < 4; ++step) {
    const int lane = threadIdx.x % 32, i = blockIdx.x * 128 + step * 32 + lane;
    if (threadIdx.x < 32) {
      if (step > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      a[lane] = x[i];
      asm volatile("/* full; { */ bar.arrive 1, 64;" ::: "memory");
    } else {
      asm volatile("{ .reg .b32 id; mov.b32 id, 1; barrier.sync id, 64; }" ::: "memory");
      y[i] = a[lane ^ 5];
      if (step < 3) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}
