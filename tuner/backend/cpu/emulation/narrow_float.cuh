// What __half and __nv_bfloat16 share. Each operation is worked out in double and rounded once.
#pragma once

#include "rounding.cuh"

namespace tuner_cpu {

// The bits of the 16-bit number with so many bits of fraction that `value` rounds to.
template <int fraction, Round mode = Round::rn>
constexpr unsigned short narrow(double value) {
  constexpr int least_exponent = 2 - (1 << (14 - fraction));
  constexpr Word infinity = 0x7fff >> fraction << fraction;
  const Word bits = __builtin_bit_cast(Word, value);
  const unsigned sign = bits >> 63 << 15;
  const int exponent = int(bits >> 52 & 0x7ff) - 1023;
  if (exponent == 1024) return value != value ? 0x7fff : sign | infinity;

  const Word digits = (bits & ((1ull << 52) - 1)) | Word(exponent > -1023) << 52;
  const int dropped = min(63, 52 - fraction + max(0, least_exponent - exponent));
  const Word kept = digits >> dropped, rest = digits - (kept << dropped);
  const bool outward = mode == (sign ? Round::rd : Round::ru);
  const bool up = mode == Round::rn ? rest + (kept & 1) > 1ull << (dropped - 1) : outward && rest;
  const Word magnitude = (Word(max(0, exponent - least_exponent)) << fraction) + kept + up;
  return sign | min(magnitude, mode == Round::rn || outward ? infinity : infinity - 1);
}

// Digits of an integer that do not fit leave a trace, so that the later rounding is still right.
template <class T>
constexpr double to_double(T value) {
  if constexpr (sizeof(T) == 8 && !is_floating<T>) {
    const bool fits = double(value) < 0x1p53 && double(value) > -0x1p53;
    if (!fits && (value & 2047)) return double((value & ~T(2047)) | 2048);
  }
  return double(value);
}

template <int fraction>
constexpr float widen(unsigned bits) {
  if (fraction == 7) return __builtin_bit_cast(float, bits << 16);
  const unsigned magnitude = bits & 0x7fff;
  const float value =
      magnitude < 0x400 ? magnitude * 0x1p-24f
                        : __builtin_bit_cast(float, (magnitude << 13) +
                                                        ((magnitude < 0x7c00 ? 112u : 224u) << 23));
  return bits & 0x8000 ? -value : value;
}

// As fmin and fmax, but -0 counts as less than +0.
inline double lesser(double a, double b) { return a == b ? (signbit(a) ? a : b) : min(a, b); }
inline double greater(double a, double b) { return a == b ? (signbit(a) ? b : a) : max(a, b); }

}  // namespace tuner_cpu

// In these macros H is the type, H2 its pair, and `name` its part in the names of conversions.
#define TUNER_CPU_NARROW_TYPES(H, H2, fraction)                                             \
  struct H##_raw {                                                                          \
    unsigned short x;                                                                       \
  };                                                                                        \
  struct __align__(4) H2##_raw {                                                            \
    unsigned short x, y;                                                                    \
  };                                                                                        \
  struct H {                                                                                \
    H() = default;                                                                          \
    constexpr H(H##_raw raw) : __x(raw.x) {}                                                \
    template <class T, class = typename tuner_cpu::EnableIf<tuner_cpu::is_number<T>>::Type, \
              class = decltype(double(T()))>                                                \
    constexpr H(T value) : __x(tuner_cpu::narrow<fraction>(tuner_cpu::to_double(value))) {} \
    template <class Other, int = Other::__fraction>                                         \
    constexpr explicit H(Other value) : H(float(value)) {}                                  \
    constexpr operator float() const { return tuner_cpu::widen<fraction>(__x); }            \
    operator float() const volatile { return tuner_cpu::widen<fraction>(__x); }             \
    constexpr operator H##_raw() const { return {__x}; }                                    \
    template <class = void>                                                                 \
    void operator=(const H& value) volatile {                                               \
      __x = value.__x;                                                                      \
    }                                                                                       \
    static constexpr int __fraction = fraction;                                             \
    unsigned short __x;                                                                     \
  };                                                                                        \
  struct __align__(4) H2 {                                                                  \
    H2() = default;                                                                         \
    constexpr H2(H low, H high) : x(low), y(high) {}                                        \
    constexpr H2(H2##_raw raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {}                    \
    constexpr operator H2##_raw() const { return {x.__x, y.__x}; }                          \
    H x, y;                                                                                 \
  };

#define TUNER_CPU_NARROW_INTEGER(H, name, mode, int_name, Int)                        \
  template <tuner_cpu::Round round = tuner_cpu::Round::mode>                          \
  Int __##name##2##int_name##_##mode(H h) {                                           \
    return tuner_cpu::to_integer<Int, round>(float(h));                               \
  }                                                                                   \
  template <tuner_cpu::Round round = tuner_cpu::Round::mode>                          \
  H __##int_name##2##name##_##mode(Int i) {                                           \
    return H##_raw{tuner_cpu::narrow<H::__fraction, round>(tuner_cpu::to_double(i))}; \
  }
#define TUNER_CPU_NARROW_ROUNDED(H, name, mode)                   \
  template <tuner_cpu::Round round = tuner_cpu::Round::mode>      \
  H __float2##name##_##mode(float f) {                            \
    return H##_raw{tuner_cpu::narrow<H::__fraction, round>(f)};   \
  }                                                               \
  TUNER_CPU_NARROW_INTEGER(H, name, mode, short, short)           \
  TUNER_CPU_NARROW_INTEGER(H, name, mode, ushort, unsigned short) \
  TUNER_CPU_NARROW_INTEGER(H, name, mode, int, int)               \
  TUNER_CPU_NARROW_INTEGER(H, name, mode, uint, unsigned)         \
  TUNER_CPU_NARROW_INTEGER(H, name, mode, ll, long long)          \
  TUNER_CPU_NARROW_INTEGER(H, name, mode, ull, unsigned long long)

#define TUNER_CPU_NARROW_CONVERSIONS(H, H2, name)                                \
  TUNER_CPU_NARROW_ROUNDED(H, name, rn)                                          \
  TUNER_CPU_NARROW_ROUNDED(H, name, rz)                                          \
  TUNER_CPU_NARROW_ROUNDED(H, name, ru)                                          \
  TUNER_CPU_NARROW_ROUNDED(H, name, rd)                                          \
  inline H __float2##name(float f) { return f; }                                 \
  inline H __double2##name(double d) { return d; }                               \
  inline float __##name##2float(H h) { return h; }                               \
  inline short __##name##_as_short(H h) { return h.__x; }                        \
  inline unsigned short __##name##_as_ushort(H h) { return h.__x; }              \
  inline H __ushort_as_##name(unsigned short bits) { return H##_raw{bits}; }     \
  inline H __short_as_##name(short bits) { return __ushort_as_##name(bits); }    \
  inline H2 make_##name##2(H low, H high) { return {low, high}; }                \
  inline H2 __halves2##name##2(H low, H high) { return {low, high}; }            \
  inline H2 __##name##2##name##2(H h) { return {h, h}; }                         \
  inline H2 __float2##name##2_rn(float f) { return {f, f}; }                     \
  inline H2 __floats2##name##2_rn(float low, float high) { return {low, high}; } \
  inline H2 __float22##name##2_rn(float2 f) { return {f.x, f.y}; }               \
  inline float2 __##name##22float2(H2 h) { return {h.x, h.y}; }                  \
  inline float __low2float(H2 h) { return h.x; }                                 \
  inline float __high2float(H2 h) { return h.y; }                                \
  inline H __low2##name(H2 h) { return h.x; }                                    \
  inline H __high2##name(H2 h) { return h.y; }                                   \
  inline H2 __low2##name##2(H2 h) { return {h.x, h.x}; }                         \
  inline H2 __high2##name##2(H2 h) { return {h.y, h.y}; }                        \
  inline H2 __lows2##name##2(H2 a, H2 b) { return {a.x, b.x}; }                  \
  inline H2 __highs2##name##2(H2 a, H2 b) { return {a.y, b.y}; }                 \
  inline H2 __lowhigh2highlow(H2 h) { return {h.y, h.x}; }

// These define a function of one, two or three numbers, and its form for pairs.
#define TUNER_CPU_NARROW_1(H, H2, single, paired, formula) \
  inline H single(H h) {                                   \
    const double a = h;                                    \
    return formula;                                        \
  }                                                        \
  inline H2 paired(H2 a) { return {single(a.x), single(a.y)}; }
#define TUNER_CPU_NARROW_2(H, H2, op, suffix, formula)             \
  inline H __h##op##suffix(H g, H h) {                             \
    const double a = g, b = h;                                     \
    return formula;                                                \
  }                                                                \
  inline H2 __h##op##2##suffix(H2 a, H2 b) {                       \
    return {__h##op##suffix(a.x, b.x), __h##op##suffix(a.y, b.y)}; \
  }
#define TUNER_CPU_NARROW_FMA(H, H2, suffix, formula)                       \
  inline H __hfma##suffix(H a, H b, H c) {                                 \
    const double sum = double(a) * double(b) + double(c);                  \
    return formula;                                                        \
  }                                                                        \
  inline H2 __hfma2##suffix(H2 a, H2 b, H2 c) {                            \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)}; \
  }

#define TUNER_CPU_NARROW_OPERATOR(H, H2, op, symbol)              \
  TUNER_CPU_NARROW_2(H, H2, op, , a symbol b)                     \
  TUNER_CPU_NARROW_2(H, H2, op, _rn, a symbol b)                  \
  TUNER_CPU_NARROW_2(H, H2, op, _sat, __saturatef(H(a symbol b))) \
  template <class = void>                                         \
  H operator symbol(const H& a, const H& b) {                     \
    return __h##op(a, b);                                         \
  }                                                               \
  template <class = void>                                         \
  H2 operator symbol(const H2& a, const H2& b) {                  \
    return __h##op##2(a, b);                                      \
  }                                                               \
  template <class = void>                                         \
  H& operator symbol## = (H & a, const H& b) {                    \
    return a = a symbol b;                                        \
  }                                                               \
  template <class = void>                                         \
  H2& operator symbol## = (H2 & a, const H2& b) {                 \
    return a = a symbol b;                                        \
  }

#define TUNER_CPU_NARROW_UNARY_OPERATORS(T, negate, ...) \
  template <class = void>                                \
  T operator+(const T& a) {                              \
    return a;                                            \
  }                                                      \
  template <class = void>                                \
  T operator-(const T& a) {                              \
    return negate(a);                                    \
  }                                                      \
  template <class = void>                                \
  T& operator++(T& a) {                                  \
    return a += __VA_ARGS__;                             \
  }                                                      \
  template <class = void>                                \
  T& operator--(T& a) {                                  \
    return a -= __VA_ARGS__;                             \
  }                                                      \
  template <class = void>                                \
  T operator++(T& a, int) {                              \
    const T old = a;                                     \
    ++a;                                                 \
    return old;                                          \
  }                                                      \
  template <class = void>                                \
  T operator--(T& a, int) {                              \
    const T old = a;                                     \
    --a;                                                 \
    return old;                                          \
  }

#define TUNER_CPU_NARROW_TEST(H, H2, op, formula)                                        \
  inline bool __h##op(H g, H h) {                                                        \
    const float a = g, b = h;                                                            \
    return formula;                                                                      \
  }                                                                                      \
  inline H2 __h##op##2(H2 a, H2 b) { return {__h##op(a.x, b.x), __h##op(a.y, b.y)}; }    \
  inline bool __hb##op##2(H2 a, H2 b) { return __h##op(a.x, b.x) && __h##op(a.y, b.y); } \
  inline unsigned __h##op##2_mask(H2 a, H2 b) {                                          \
    return __h##op(a.x, b.x) * 0xffffu | __h##op(a.y, b.y) * 0xffff0000u;                \
  }
// The forms that end in u hold for a NaN, and the others do not.
#define TUNER_CPU_NARROW_COMPARISON(H, H2, op, symbol, as_operator)   \
  TUNER_CPU_NARROW_TEST(H, H2, op, a == a && b == b && a symbol b)    \
  TUNER_CPU_NARROW_TEST(H, H2, op##u, a != a || b != b || a symbol b) \
  template <class = void>                                             \
  bool operator symbol(const H& a, const H& b) {                      \
    return __h##as_operator(a, b);                                    \
  }                                                                   \
  template <class = void>                                             \
  bool operator symbol(const H2& a, const H2& b) {                    \
    return __hb##as_operator##2(a, b);                                \
  }

#define TUNER_CPU_NARROW_MATH(H, H2, function) \
  TUNER_CPU_NARROW_1(H, H2, h##function, h2##function, function(a))

#define TUNER_CPU_NARROW_FLOAT(H, H2, name, fraction)                                              \
  TUNER_CPU_NARROW_TYPES(H, H2, fraction)                                                          \
  TUNER_CPU_NARROW_CONVERSIONS(H, H2, name)                                                        \
  TUNER_CPU_NARROW_OPERATOR(H, H2, add, +)                                                         \
  TUNER_CPU_NARROW_OPERATOR(H, H2, sub, -)                                                         \
  TUNER_CPU_NARROW_OPERATOR(H, H2, mul, *)                                                         \
  TUNER_CPU_NARROW_OPERATOR(H, H2, div, /)                                                         \
  inline signed char __##name##2char_rz(H h) { return max(-128, min(127, __##name##2int_rz(h))); } \
  inline unsigned char __##name##2uchar_rz(H h) { return min(255u, __##name##2uint_rz(h)); }       \
  inline H2 __h2div(H2 a, H2 b) { return a / b; }                                                  \
  TUNER_CPU_NARROW_FMA(H, H2, , sum)                                                               \
  TUNER_CPU_NARROW_FMA(H, H2, _sat, __saturatef(H(sum)))                                           \
  TUNER_CPU_NARROW_FMA(H, H2, _relu, sum < 0 ? 0 : sum)                                            \
  TUNER_CPU_NARROW_2(H, H2, min, , tuner_cpu::lesser(a, b))                                        \
  TUNER_CPU_NARROW_2(H, H2, max, , tuner_cpu::greater(a, b))                                       \
  TUNER_CPU_NARROW_2(H, H2, min, _nan, a != a || b != b ? a + b : tuner_cpu::lesser(a, b))         \
  TUNER_CPU_NARROW_2(H, H2, max, _nan, a != a || b != b ? a + b : tuner_cpu::greater(a, b))        \
  TUNER_CPU_NARROW_1(H, H2, __hneg, __hneg2, -a)                                                   \
  TUNER_CPU_NARROW_1(H, H2, __habs, __habs2, fabs(a))                                              \
  TUNER_CPU_NARROW_UNARY_OPERATORS(H, __hneg, H(1))                                                \
  TUNER_CPU_NARROW_UNARY_OPERATORS(H2, __hneg2, H2(1, 1))                                          \
  TUNER_CPU_NARROW_COMPARISON(H, H2, eq, ==, eq)                                                   \
  TUNER_CPU_NARROW_COMPARISON(H, H2, ne, !=, neu)                                                  \
  TUNER_CPU_NARROW_COMPARISON(H, H2, lt, <, lt)                                                    \
  TUNER_CPU_NARROW_COMPARISON(H, H2, le, <=, le)                                                   \
  TUNER_CPU_NARROW_COMPARISON(H, H2, gt, >, gt)                                                    \
  TUNER_CPU_NARROW_COMPARISON(H, H2, ge, >=, ge)                                                   \
  inline bool __hisnan(H h) { return h != h; }                                                     \
  inline H2 __hisnan2(H2 h) { return __hneu2(h, h); }                                              \
  inline int __hisinf(H h) { return isinf(float(h)) ? (h < H(0) ? -1 : 1) : 0; }                   \
  inline H2 __hcmadd(H2 a, H2 b, H2 c) {                                                           \
    return {__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.x, b.y, __hfma(a.y, b.x, c.y))};    \
  }                                                                                                \
  TUNER_CPU_NARROW_1(H, H2, hrcp, h2rcp, 1 / a)                                                    \
  TUNER_CPU_NARROW_1(H, H2, htanh_approx, h2tanh_approx, tanh(a))                                  \
  TUNER_CPU_NARROW_MATH(H, H2, ceil)                                                               \
  TUNER_CPU_NARROW_MATH(H, H2, floor)                                                              \
  TUNER_CPU_NARROW_MATH(H, H2, rint)                                                               \
  TUNER_CPU_NARROW_MATH(H, H2, trunc)                                                              \
  TUNER_CPU_NARROW_MATH(H, H2, sqrt)                                                               \
  TUNER_CPU_NARROW_MATH(H, H2, rsqrt)                                                              \
  TUNER_CPU_NARROW_MATH(H, H2, sin)                                                                \
  TUNER_CPU_NARROW_MATH(H, H2, cos)                                                                \
  TUNER_CPU_NARROW_MATH(H, H2, exp)                                                                \
  TUNER_CPU_NARROW_MATH(H, H2, log)                                                                \
  TUNER_CPU_NARROW_MATH(H, H2, exp2)                                                               \
  TUNER_CPU_NARROW_MATH(H, H2, log2)                                                               \
  TUNER_CPU_NARROW_MATH(H, H2, exp10)                                                              \
  TUNER_CPU_NARROW_MATH(H, H2, log10)                                                              \
  TUNER_CPU_NARROW_MATH(H, H2, tanh)
