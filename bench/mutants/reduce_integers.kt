// The 64-bit sum of 32-bit integers, with a tree in shared memory.
#include "common.cuh"

#pragma tuner size   n = 1 << 14
#pragma tuner require n <= 1 << 32
#pragma tuner param  V = tree, shuffles, in_double, \
    bad_int_accumulator, bad_zero_extends, bad_float_accumulator, bad_no_barrier_in_tree, \
    bad_no_clear
#pragma tuner in     int x[n]
#pragma tuner out    long long sum[1]
#pragma tuner launch clear<<<1, 1>>>(sum) if V != bad_no_clear
#pragma tuner launch add<<<max(ceil_div(n, 1024), 1), 128>>>(sum, x, n)
#pragma tuner expect sum[i] = exact_sum(x, n)

__device__ i64 exact_sum(const int* x, i64 n) {
  i64 sum = 0;
  for (i64 i = 0; i < n; ++i) sum += x[i];
  return sum;
}

__global__ void clear(i64* sum) { *sum = 0; }

__global__ void add(i64* sum, const int* x, i64 n) {
  __shared__ i64 parts[128];
  Choose<V_IS_in_double, double, Choose<V_IS_bad_float_accumulator, float, i64>> own = 0;
  for (i64 k = 0, i = blockIdx.x * 1024LL + threadIdx.x; k < 8 && i < n; ++k, i += 128)
    own += V_IS_bad_zero_extends ? i64(unsigned(x[i])) : i64(x[i]);
  i64 total = V_IS_bad_int_accumulator ? int(own) : i64(own);
  if (V_IS_shuffles) {
    total = block_reduce(total);
  } else {
    parts[threadIdx.x] = total;
    __syncthreads();
    for (unsigned half = 64; half > 0; half /= 2) {
      if (threadIdx.x < half) parts[threadIdx.x] = total += parts[threadIdx.x + half];
      if (V_IS_bad_no_barrier_in_tree) __syncwarp();
      else __syncthreads();
    }
  }
  if (threadIdx.x == 0) atomicAdd(reinterpret_cast<unsigned long long*>(sum), total + 0ULL);
}
