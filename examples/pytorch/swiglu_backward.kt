#include <cuda_bf16.h>
#pragma tuner size   n = 1 << 24
#pragma tuner param  BLOCK = 64..1024 times 2
#pragma tuner in     __nv_bfloat16 grad_y[n]
#pragma tuner in     __nv_bfloat16 gate[n]
#pragma tuner in     __nv_bfloat16 up[n]
#pragma tuner out    __nv_bfloat16 grad_gate[n]
#pragma tuner out    __nv_bfloat16 grad_up[n]
#pragma tuner launch backward<<<ceil_div(n, BLOCK), BLOCK>>>(grad_gate, grad_up, grad_y, gate, up, n)

using bf16 = __nv_bfloat16;

__global__ void backward(bf16* grad_gate, bf16* grad_up, const bf16* grad_y, const bf16* gate,
                         const bf16* up, size_t n) {
  const size_t i = size_t(blockIdx.x) * BLOCK + threadIdx.x;
  if (i >= n) return;
  const float g = gate[i], dy = grad_y[i], sigmoid = 1 / (1 + expf(-g));
  grad_gate[i] = dy * float(up[i]) * sigmoid * (1 + g * (1 - sigmoid));
  grad_up[i] = dy * g * sigmoid;
}
