// What the templates of bench/mutants.py share. Nothing here has a seeded fault.
#pragma once

using i64 = long long;

__device__ inline i64 thread_index() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline i64 thread_count() { return i64(gridDim.x) * blockDim.x; }
__device__ inline i64 clamp_index(i64 i, i64 n) { return i < 0 ? 0 : i >= n ? n - 1 : i; }

struct Add {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Max {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

// Every lane gets the result.
template <class T, class Op = Add>
__device__ T warp_reduce(T value, Op op = {}) {
  for (int step = 16; step > 0; step /= 2) value = op(value, __shfl_xor_sync(~0u, value, step));
  return value;
}

// Every thread gets the result. The block is a whole number of warps.
template <class T, class Op = Add>
__device__ T block_reduce(T value, Op op = {}) {
  __shared__ T parts[32];
  value = warp_reduce(value, op);
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = value;
  __syncthreads();
  value = parts[0];
  for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) value = op(value, parts[warp]);
  __syncthreads();
  return value;
}

// The inclusive prefix sums of a warp.
template <class T>
__device__ T warp_scan(T value) {
  for (unsigned step = 1; step < 32; step *= 2) {
    const T below = __shfl_up_sync(~0u, value, step);
    if (threadIdx.x % 32 >= step) value += below;
  }
  return value;
}

// Choose<flag, A, B> is A if flag, else B.
template <bool flag, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool flag, class A, class B>
using Choose = typename Choice<flag, A, B>::Type;
