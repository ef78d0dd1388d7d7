// Arithmetic and conversions that name their rounding: _rn, _rz, _ru and _rd.
#pragma once

extern "C" int fesetround(int) noexcept;

namespace tuner_cpu {

// The values are those of <fenv.h>.
#if defined(__aarch64__)
enum class Round { rn = 0, ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#else
enum class Round { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };
#endif

// Hides a value from the optimiser, which may neither fuse nor move what computes it.
template <class T>
T pinned(T value) {
  volatile T copy = value;
  return copy;
}

// In force while it lives.
template <Round mode>
struct Rounding {
  Rounding() {
    if (mode != Round::rn) fesetround(int(mode));
  }
  ~Rounding() {
    if (mode != Round::rn) fesetround(int(Round::rn));
  }
  template <class T>
  T operator()(T operand) const {
    return mode == Round::rn ? operand : pinned(operand);
  }
};

template <Round mode>
double whole(double x) {
  if (mode == Round::rn) return rint(x);
  return mode == Round::rz ? trunc(x) : mode == Round::ru ? ceil(x) : floor(x);
}

// Saturates as a GPU does. There, a NaN gives 0 in narrow types and the top bit alone in 64 bits.
template <class Int, Round mode>
Int to_integer(double x) {
  constexpr int digits = 8 * sizeof(Int) - (Int(-1) < 0);
  constexpr Int highest = Int(~0ull >> (64 - digits)), lowest = Int(~highest);
  if (x != x) return sizeof(Int) == 8 ? Int(1ull << 63) : 0;
  x = whole<mode>(x);
  return x >= double(highest) ? highest : x <= double(lowest) ? lowest : Int(x);
}

}  // namespace tuner_cpu

#define TUNER_CPU_ROUNDED(mode, Result, name, parameters, formula) \
  template <tuner_cpu::Round round = tuner_cpu::Round::mode>       \
  Result name##_##mode parameters {                                \
    const tuner_cpu::Rounding<round> in;                           \
    return formula;                                                \
  }
#define TUNER_CPU_ARITHMETIC(mode, T, prefix)                                       \
  TUNER_CPU_ROUNDED(mode, T, prefix##add, (T a, T b), in(in(a) + b))                \
  TUNER_CPU_ROUNDED(mode, T, prefix##sub, (T a, T b), in(in(a) - b))                \
  TUNER_CPU_ROUNDED(mode, T, prefix##mul, (T a, T b), tuner_cpu::pinned(in(a) * b)) \
  TUNER_CPU_ROUNDED(mode, T, prefix##div, (T a, T b), in(a / tuner_cpu::pinned(b))) \
  TUNER_CPU_ROUNDED(mode, T, prefix##rcp, (T a), in(1 / in(a)))                     \
  TUNER_CPU_ROUNDED(mode, T, prefix##sqrt, (T a), in(sqrt(in(a))))
#define TUNER_CPU_CONVERSIONS(mode, Float, name, Int)        \
  template <tuner_cpu::Round round = tuner_cpu::Round::mode> \
  Int __##Float##2##name##_##mode(Float x) {                 \
    return tuner_cpu::to_integer<Int, round>(x);             \
  }                                                          \
  TUNER_CPU_ROUNDED(mode, Float, __##name##2##Float, (Int x), in(Float(in(x))))
#define TUNER_CPU_ROUNDING_MODE(mode)                                                             \
  TUNER_CPU_ARITHMETIC(mode, float, __f)                                                          \
  TUNER_CPU_ARITHMETIC(mode, double, __d)                                                         \
  TUNER_CPU_ROUNDED(mode, float, __fmaf, (float a, float b, float c), in(fmaf(in(a), b, c)))      \
  TUNER_CPU_ROUNDED(mode, float, __fmaf_ieee, (float a, float b, float c), in(fmaf(in(a), b, c))) \
  TUNER_CPU_ROUNDED(mode, double, __fma, (double a, double b, double c), in(fma(in(a), b, c)))    \
  TUNER_CPU_ROUNDED(mode, float, __double2float, (double x), in(float(in(x))))                    \
  TUNER_CPU_CONVERSIONS(mode, float, int, int)                                                    \
  TUNER_CPU_CONVERSIONS(mode, float, uint, unsigned)                                              \
  TUNER_CPU_CONVERSIONS(mode, float, ll, long long)                                               \
  TUNER_CPU_CONVERSIONS(mode, float, ull, unsigned long long)                                     \
  TUNER_CPU_CONVERSIONS(mode, double, int, int)                                                   \
  TUNER_CPU_CONVERSIONS(mode, double, uint, unsigned)                                             \
  TUNER_CPU_CONVERSIONS(mode, double, ll, long long)                                              \
  TUNER_CPU_CONVERSIONS(mode, double, ull, unsigned long long)

TUNER_CPU_ROUNDING_MODE(rn)
TUNER_CPU_ROUNDING_MODE(rz)
TUNER_CPU_ROUNDING_MODE(ru)
TUNER_CPU_ROUNDING_MODE(rd)

template <class T = float>
T __frsqrt_rn(tuner_cpu::Exactly<T> x) {
  return rsqrt(x);
}
