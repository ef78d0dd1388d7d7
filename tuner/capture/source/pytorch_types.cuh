// Written by `tuner capture`. NVRTC cannot read PyTorch's headers, so these stand in for the types
// that kernels use. nvcc takes the real ones.
#pragma once
#ifdef __CUDACC_RTC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cstdint>

// Arithmetic is done in float, and rounded unless the other side is a float or a double.
#define TORCH_TYPES_OPERATOR(Type, op)                                                     \
  friend __device__ Type operator op(Type a, Type b) { return float(a) op float(b); }      \
  friend __device__ Type operator op(Type a, int b) { return a op Type(b); }               \
  friend __device__ Type operator op(int a, Type b) { return Type(a) op b; }               \
  friend __device__ Type operator op(Type a, int64_t b) { return a op Type(b); }           \
  friend __device__ Type operator op(int64_t a, Type b) { return Type(a) op b; }           \
  friend __device__ float operator op(Type a, float b) { return float(a) op b; }           \
  friend __device__ float operator op(float a, Type b) { return a op float(b); }           \
  friend __device__ double operator op(Type a, double b) { return double(float(a)) op b; } \
  friend __device__ double operator op(double a, Type b) { return a op double(float(b)); } \
  friend __device__ Type& operator op## = (Type & a, Type b) { return a = a op b; }

#define TORCH_TYPES_COMPARISON_WITH(Type, op, Other)                            \
  friend __device__ bool operator op(Type a, Other b) { return float(a) op b; } \
  friend __device__ bool operator op(Other a, Type b) { return a op float(b); }

#define TORCH_TYPES_COMPARISON(Type, op)                                              \
  friend __device__ bool operator op(Type a, Type b) { return float(a) op float(b); } \
  TORCH_TYPES_COMPARISON_WITH(Type, op, int)                                          \
  TORCH_TYPES_COMPARISON_WITH(Type, op, int64_t)                                      \
  TORCH_TYPES_COMPARISON_WITH(Type, op, float)                                        \
  TORCH_TYPES_COMPARISON_WITH(Type, op, double)

#define TORCH_TYPES_MEMBERS(Type, Native, narrowed, widened)                \
  Native bits;                                                              \
  Type() = default;                                                         \
  __device__ Type(float value) : bits(narrowed(value)) {}                   \
  __device__ Type(const Native& value) : bits(value) {}                     \
  __device__ operator float() const { return widened(bits); }               \
  __device__ operator Native() const { return bits; }                       \
  friend __device__ Type operator-(Type a) { return -float(a); }            \
  friend __device__ Type __ldg(const Type* at) { return __ldg(&at->bits); } \
  TORCH_TYPES_OPERATOR(Type, +)                                             \
  TORCH_TYPES_OPERATOR(Type, -)                                             \
  TORCH_TYPES_OPERATOR(Type, *)                                             \
  TORCH_TYPES_OPERATOR(Type, /)                                             \
  TORCH_TYPES_COMPARISON(Type, <)                                           \
  TORCH_TYPES_COMPARISON(Type, >)                                           \
  TORCH_TYPES_COMPARISON(Type, <=)                                          \
  TORCH_TYPES_COMPARISON(Type, >=)                                          \
  TORCH_TYPES_COMPARISON(Type, ==)                                          \
  TORCH_TYPES_COMPARISON(Type, !=)

namespace c10 {
struct Half {
  TORCH_TYPES_MEMBERS(Half, __half, __float2half, __half2float)
};
struct BFloat16 {
  TORCH_TYPES_MEMBERS(BFloat16, __nv_bfloat16, __float2bfloat16, __bfloat162float)
};
}  // namespace c10

namespace at {
using c10::BFloat16;
using c10::Half;

template <class T, bool is_cuda = true>
using acc_type = decltype(T() * 1.0f);
template <class T>
using opmath_type = acc_type<T>;

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};
template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

// `Extents` holds the sizes and the strides, or points to them.
template <class T, size_t rank, template <class> class Traits, class Index, class Extents>
struct Accessor {
  typename Traits<T>::PtrType data_;
  Extents sizes_;
  Extents strides_;

  __device__ T* data() const { return data_; }
  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ decltype(auto) operator[](Index at) const {
    if constexpr (rank == 1) {
      return data_[strides_[0] * at];
    } else {
      return Accessor<T, rank - 1, Traits, Index, const Index*>{data_ + strides_[0] * at,
                                                                sizes_ + 1, strides_ + 1};
    }
  }
};

template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using TensorAccessor = Accessor<T, rank, Traits, Index, const Index*>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using GenericPackedTensorAccessor = Accessor<T, rank, Traits, Index, Index[rank]>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, rank, Traits, Index>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, rank, Traits, int32_t>;
template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, rank, Traits, int64_t>;
}  // namespace at

namespace torch {
using at::BFloat16;
using at::DefaultPtrTraits;
using at::GenericPackedTensorAccessor;
using at::Half;
using at::PackedTensorAccessor;
using at::PackedTensorAccessor32;
using at::PackedTensorAccessor64;
using at::RestrictPtrTraits;
using at::TensorAccessor;
}  // namespace torch
#endif
