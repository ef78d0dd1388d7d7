// The cross-entropy of bf16 logits, with a warp for each row.
#include <cuda_bf16.h>
#include "common.cuh"

#pragma tuner size   rows = 64
#pragma tuner size   classes = 256
#pragma tuner require rows < 1 << 31 and classes >= 1 and classes <= 8192
#pragma tuner param  V = natural, base_two, in_double, \
    bad_no_max, bad_floors_probability, bad_label_in_a_byte, bad_no_tail
#pragma tuner in     __nv_bfloat16 logits[rows * classes]
#pragma tuner in     int label[rows] = (i * 89 + classes / 2) % classes
#pragma tuner out    float loss[rows]
#pragma tuner launch entropy<<<ceil_div(rows, 4), 128>>>(loss, logits, label, rows, classes)
#pragma tuner expect loss[i] = exact_loss(logits + i * classes, label[i], classes)

__device__ float exact_loss(const __nv_bfloat16* x, int label, int classes) {
  double top = -INFINITY, sum = 0;
  for (int c = 0; c < classes; ++c) top = fmax(top, double(__bfloat162float(x[c])));
  for (int c = 0; c < classes; ++c) sum += exp(__bfloat162float(x[c]) - top);
  return log(sum) + (top - __bfloat162float(x[label]));
}

__global__ void entropy(float* loss, const __nv_bfloat16* logits, const int* label, i64 rows,
                        int classes) {
  using Real = Choose<V_IS_in_double, double, float>;
  const i64 row = thread_index() / 32;
  if (row >= rows) return;
  const auto at = [&](int c) { return Real(__bfloat162float(logits[row * classes + c])); };
  const int lane = threadIdx.x % 32, end = V_IS_bad_no_tail ? classes / 2 * 2 : classes;
  Real top = -INFINITY, sum = 0;
  for (int c = lane; c < classes; c += 32) top = fmax(top, at(c));
  top = V_IS_bad_no_max ? 0 : warp_reduce(top, Max());
  for (int c = lane; c < end; c += 32)
    sum += V_IS_base_two ? exp2f((at(c) - top) * 1.44269504f) : exp(at(c) - top);
  sum = warp_reduce(sum);
  if (lane != 0) return;
  const Real gap = top - at(V_IS_bad_label_in_a_byte ? label[row] & 255 : label[row]);
  if (V_IS_base_two) loss[row] = fmaf(log2f(sum), 0.69314718f, gap);
  else if (V_IS_bad_floors_probability) loss[row] = -logf(fmaxf(expf(-gap) / sum, 1e-7f));
  else loss[row] = log(sum) + gap;
}
