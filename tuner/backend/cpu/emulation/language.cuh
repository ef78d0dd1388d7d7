// CUDA's keywords, and the part of the C library that device code sees.
// Macros expand after the user's own are defined, so their bodies use reserved names only.
#pragma once

#define __CUDACC__ 1
// The oldest current GPU, where a kernel takes its portable path. An option may name a later one.
#define __CUDA_ARCH__ 750
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1

#define __host__
#define __device__
#define __constant__
#define __managed__
#define __grid_constant__
#define __global__ __attribute__((__always_inline__))
#define __shared__ __attribute__((__used__)) thread_local
#define __forceinline__
#define __inline_hint__
#define __noinline__
#define __maxnreg__(...)
#define __align__(...) __attribute__((__aligned__(__VA_ARGS__)))
#define __builtin_align__(...) __align__(__VA_ARGS__)
#define __builtin_assume(...) ((void)0)
#define __assume(...) ((void)0)
// While preprocessing alone, the name is left in place for the rewriter to find.
#ifndef TUNER_CPU_PREPROCESSING
#define __launch_bounds__(...)
#endif

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)

// `__shared__ alignas(16) float x[4]` is good CUDA, but only a GNU attribute may follow a keyword.
template <class T>
constexpr size_t tuner_cpu_alignment() {
  return alignof(T);
}
template <size_t bytes>
constexpr size_t tuner_cpu_alignment() {
  return bytes;
}
#define alignas(...) __align__(::tuner_cpu_alignment<__VA_ARGS__>())

extern "C" {
int printf(const char*, ...);
void* malloc(size_t) noexcept;
void free(void*) noexcept;
void* memcpy(void*, const void*, size_t) noexcept;
void* memset(void*, int, size_t) noexcept;
}

// Templates, so that they do not clash with those of <new>.
template <class T>
void* operator new(size_t, T* place) noexcept {
  return (void*)place;
}
template <class T>
void* operator new[](size_t, T* place) noexcept {
  return (void*)place;
}

namespace tuner_cpu {

template <bool condition, class T = void>
struct EnableIf {};
template <class T>
struct EnableIf<true, T> {
  using Type = T;
};
// Keeps a parameter out of template argument deduction.
template <class T>
using Exactly = typename EnableIf<true, T>::Type;

template <class T>
constexpr bool is_floating = __is_same(T, float) || __is_same(T, double);
template <class T>
constexpr bool is_number = !__is_class(T) && !__is_union(T);

template <class To, class From>
To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace tuner_cpu
