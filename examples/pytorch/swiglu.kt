#include <cuda_bf16.h>
#pragma tuner size   n = 1 << 24
#pragma tuner param  BLOCK  = 64..1024 times 2
#pragma tuner param  UNROLL = 1, 2, 4, 8
#pragma tuner in     __nv_bfloat16 gate[n]
#pragma tuner in     __nv_bfloat16 up[n]
#pragma tuner out    __nv_bfloat16 y[n]
#pragma tuner launch swiglu<<<ceil_div(n, BLOCK * UNROLL), BLOCK>>>(y, gate, up, n)

using bf16 = __nv_bfloat16;

__global__ void swiglu(bf16* __restrict__ y, const bf16* gate, const bf16* up, size_t n) {
  size_t i = size_t(blockIdx.x) * BLOCK * UNROLL + threadIdx.x;
#pragma unroll
  for (int k = 0; k < UNROLL; ++k, i += BLOCK)
    if (i < n) y[i] = float(gate[i]) / (1 + expf(-float(gate[i]))) * float(up[i]);
}
