// Looks up rows of an fp16 table and scales them, with a warp for each token.
#include <cuda_fp16.h>
#include "common.cuh"

#pragma tuner size   tokens = 256
#pragma tuner size   words = 1 << 15
#pragma tuner size   dim = 8
#pragma tuner require tokens < 1 << 31 and words >= 1 and words < 1 << 31
#pragma tuner param  V = in_float, in_half, in_double, \
    bad_short_index, bad_one_element_a_lane, bad_even_dim_only, bad_ignores_scale, \
    bad_zero_is_padding
#pragma tuner value  float scale = 1.f
#pragma tuner in     int word[tokens] = i * 7919 % words
#pragma tuner in     __half table[words * dim]
#pragma tuner out    __half y[tokens * dim]
#pragma tuner launch embed<<<ceil_div(tokens, 4), 128>>>(y, table, word, scale, tokens, dim)
#pragma tuner expect y[i] = __float2half(scale \
    * __half2float(table[word[i / dim] * i64(dim) + i % dim]))

__global__ void embed(__half* y, const __half* table, const int* word, float scale, i64 tokens,
                      i64 dim) {
  const i64 token = thread_index() / 32;
  if (token >= tokens) return;
  const i64 row = V_IS_bad_short_index ? short(word[token]) : word[token];
  if (V_IS_bad_ignores_scale) scale = 1;
  if (V_IS_bad_zero_is_padding && row == 0) scale = 0;
  for (i64 d = threadIdx.x % 32; d < (V_IS_bad_even_dim_only ? dim / 2 * 2 : dim); d += 32) {
    const __half v = table[row * dim + d], narrow = __float2half(scale);
    if (V_IS_in_half && __half2float(narrow) == scale) y[token * dim + d] = __hmul(narrow, v);
    else if (V_IS_in_double) y[token * dim + d] = __double2half(double(scale) * __half2float(v));
    else y[token * dim + d] = __float2half(scale * __half2float(v));
    if (V_IS_bad_one_element_a_lane) break;
  }
}
