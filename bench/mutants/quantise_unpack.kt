// Four-bit weights, offset by 8, to fp16. Each group of 32 has a scale.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   n = 1 << 15
#pragma tuner param  V = in_float, in_half, offset_last, \
    bad_signed_shift, bad_swapped_nibbles, bad_no_odd_tail, bad_writes_whole_pair, bad_abs_scale
#pragma tuner in     unsigned char packed[ceil_div(n, 2)]
#pragma tuner in     __half scales[ceil_div(n, 32)]
#pragma tuner out    __half y[n]
#pragma tuner launch unpack<<<ceil_div(n, 512), 256>>>(y, packed, scales, n)
#pragma tuner expect y[i] = __float2half(((packed[i / 2] >> i % 2 * 4 & 15) - 8) \
    * __half2float(scales[i / 32]))

__global__ void unpack(__half* y, const unsigned char* packed, const __half* scales, i64 n) {
  const i64 pair = thread_index();
  if (2 * pair + V_IS_bad_no_odd_tail >= n) return;
  const int byte = V_IS_bad_signed_shift ? static_cast<signed char>(packed[pair]) : packed[pair];
  const __half narrow = scales[pair / 16];
  const float scale = V_IS_bad_abs_scale ? fabsf(__half2float(narrow)) : __half2float(narrow);
  for (int e = 0; e < 2 && (2 * pair + e < n || V_IS_bad_writes_whole_pair); ++e) {
    const int nibble = e == V_IS_bad_swapped_nibbles ? byte & 15 : byte >> 4;
    if (V_IS_in_half) y[2 * pair + e] = __hmul(__int2half_rn(nibble - 8), narrow);
    else if (V_IS_offset_last) y[2 * pair + e] = __float2half(fmaf(nibble, scale, -8 * scale));
    else y[2 * pair + e] = __float2half((nibble - 8) * scale);
  }
}
