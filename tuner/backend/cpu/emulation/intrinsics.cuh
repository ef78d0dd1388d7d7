// Loads and stores with cache hints, integer intrinsics, and reinterpretation of bits.
#pragma once

#define TUNER_CPU_LOAD(name) \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }
#define TUNER_CPU_STORE(name)                          \
  template <class T>                                   \
  void name(T* address, tuner_cpu::Exactly<T> value) { \
    *address = value;                                  \
  }
TUNER_CPU_LOAD(__ldg)
TUNER_CPU_LOAD(__ldca)
TUNER_CPU_LOAD(__ldcs)
TUNER_CPU_LOAD(__ldlu)
TUNER_CPU_STORE(__stwb)
TUNER_CPU_STORE(__stcg)
TUNER_CPU_STORE(__stcs)
TUNER_CPU_STORE(__stwt)
// These two bypass a GPU's L1 cache, so kernels poll with them: each must really load.
template <class T>
T __ldcg(const T* address) {
  __asm__ volatile("" ::: "memory");
  return *address;
}
template <class T>
T __ldcv(const T* address) {
  return __ldcg(address);
}

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }

namespace tuner_cpu {
inline Word join(unsigned high, unsigned low) { return Word(high) << 32 | low; }
}  // namespace tuner_cpu

inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(tuner_cpu::join(high, low));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
inline unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
inline unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step)
    if (mask >> bit & 1 && (offset -= step) == 0) return bit;
  return ~0u;
}

inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __hadd(int a, int b) { return ((long long)a + b) >> 1; }
inline int __rhadd(int a, int b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return ((long long)a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return ((long long)a + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? a - b : b - a); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i)
    result |= (tuner_cpu::join(high, low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return tuner_cpu::join(high, low) << min(shift, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return tuner_cpu::join(high, low) >> min(shift, 32u);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

#define TUNER_CPU_DOT_PRODUCTS(Int, Short2, Char4)                                     \
  inline Int __dp4a(Char4 a, Char4 b, Int c) {                                         \
    return c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                          \
  }                                                                                    \
  inline Int __dp2a_lo(Short2 a, Char4 b, Int c) { return c + a.x * b.x + a.y * b.y; } \
  inline Int __dp2a_hi(Short2 a, Char4 b, Int c) { return c + a.x * b.z + a.y * b.w; } \
  inline Int __dp4a(Int a, Int b, Int c) {                                             \
    return __dp4a(__builtin_bit_cast(Char4, a), __builtin_bit_cast(Char4, b), c);      \
  }                                                                                    \
  inline Int __dp2a_lo(Int a, Int b, Int c) {                                          \
    return __dp2a_lo(__builtin_bit_cast(Short2, a), __builtin_bit_cast(Char4, b), c);  \
  }                                                                                    \
  inline Int __dp2a_hi(Int a, Int b, Int c) { return __dp2a_lo(a, b >> 16, c); }
TUNER_CPU_DOT_PRODUCTS(int, short2, char4)
TUNER_CPU_DOT_PRODUCTS(unsigned, ushort2, uchar4)
