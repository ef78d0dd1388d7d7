// On sm_90 and later, the copy engine fills the tile and an mbarrier tells when.
#pragma tuner size   n = 1 << 16
#pragma tuner require n % 1024 == 0
#pragma tuner in     int x[n] = i * 7 % 1001
#pragma tuner out    int y[n]
#pragma tuner launch k<<<n / 256, 256>>>(y, x)
#pragma tuner expect y[i] = x[i ^ 200]
__global__ void k(int* y, const int* x) {
  __shared__ __align__(16) int tile[256];
  const int* source = x + blockIdx.x * 256;
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned long long arrival;
  const unsigned at = __cvta_generic_to_shared(&arrival), target = __cvta_generic_to_shared(tile);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;\n"
                 "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 1024;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%1], [%2], 1024, [%0];" ::"r"(at), "r"(target), "l"(source) : "memory");
  }
  __syncthreads();
  asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0;"
               " @!p bra AGAIN; }" ::"r"(at) : "memory");
#else
  tile[threadIdx.x] = source[threadIdx.x];
  __syncthreads();
#endif
  y[blockIdx.x * 256 + threadIdx.x] = tile[threadIdx.x ^ 200];
}
