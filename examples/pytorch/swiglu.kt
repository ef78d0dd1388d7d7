#include <cuda_bf16.h>
#pragma tuner size   n = 1 << 24
#pragma tuner param  BLOCK = 64..1024 times 2
#pragma tuner param  WIDTH = 1, 2, 4, 8
#pragma tuner in     __nv_bfloat16 gate[n]
#pragma tuner in     __nv_bfloat16 up[n]
#pragma tuner out    __nv_bfloat16 y[n]
#pragma tuner launch swiglu<<<ceil_div(n, BLOCK * WIDTH), BLOCK>>>(y, gate, up, n)

using bf16 = __nv_bfloat16;

// What one thread moves with one instruction.
struct alignas(2 * WIDTH) Pack {
  unsigned short bits[WIDTH];
};

__device__ bf16 gated(float gate, float up) { return __fdividef(gate, 1 + __expf(-gate)) * up; }

__global__ void swiglu(bf16* y, const bf16* gate, const bf16* up, size_t n) {
  size_t i = (size_t(blockIdx.x) * BLOCK + threadIdx.x) * WIDTH;
  if (i + WIDTH > n) {
    for (; i < n; ++i) y[i] = gated(gate[i], up[i]);
    return;
  }
  const Pack gates = *reinterpret_cast<const Pack*>(gate + i);
  const Pack ups = *reinterpret_cast<const Pack*>(up + i);
  Pack results;
#pragma unroll
  for (int k = 0; k < WIDTH; ++k) {
    results.bits[k] = __bfloat16_as_ushort(
        gated(__ushort_as_bfloat16(gates.bits[k]), __ushort_as_bfloat16(ups.bits[k])));
  }
  *reinterpret_cast<Pack*>(y + i) = results;
}
