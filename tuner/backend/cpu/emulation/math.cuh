// CUDA's math library: the C library's functions, their float overloads, and CUDA's additions.
// Overloads are templates, which cost little to parse and never clash with a system header's.
#pragma once

#define TUNER_CPU_UNARY(Float, Double, name) \
  extern "C" Double name(double) noexcept;   \
  extern "C" Float name##f(float) noexcept;  \
  template <class = void>                    \
  Float name(float x) {                      \
    return name##f(x);                       \
  }
#define TUNER_CPU_MATH1(name) TUNER_CPU_UNARY(float, double, name)
// Mixed arguments make the call ambiguous in plain C++; here they choose double, as in <cmath>.
#define TUNER_CPU_MATH2(name)                                                         \
  extern "C" double name(double, double) noexcept;                                    \
  extern "C" float name##f(float, float) noexcept;                                    \
  template <class T, class = typename tuner_cpu::EnableIf<__is_same(T, float)>::Type> \
  T name(T x, T y) {                                                                  \
    return name##f(x, y);                                                             \
  }
#define TUNER_CPU_MATH_WITH(name, FloatExtra, DoubleExtra) \
  extern "C" double name(double, DoubleExtra) noexcept;    \
  extern "C" float name##f(float, FloatExtra) noexcept;    \
  template <class = void>                                  \
  float name(float x, FloatExtra extra) {                  \
    return name##f(x, extra);                              \
  }

TUNER_CPU_MATH1(acos)
TUNER_CPU_MATH1(acosh)
TUNER_CPU_MATH1(asin)
TUNER_CPU_MATH1(asinh)
TUNER_CPU_MATH1(atan)
TUNER_CPU_MATH1(atanh)
TUNER_CPU_MATH1(cbrt)
TUNER_CPU_MATH1(ceil)
TUNER_CPU_MATH1(cos)
TUNER_CPU_MATH1(cosh)
TUNER_CPU_MATH1(erf)
TUNER_CPU_MATH1(erfc)
TUNER_CPU_MATH1(exp)
TUNER_CPU_MATH1(exp10)
TUNER_CPU_MATH1(exp2)
TUNER_CPU_MATH1(expm1)
TUNER_CPU_MATH1(fabs)
TUNER_CPU_MATH1(floor)
TUNER_CPU_MATH1(lgamma)
TUNER_CPU_MATH1(log)
TUNER_CPU_MATH1(log10)
TUNER_CPU_MATH1(log1p)
TUNER_CPU_MATH1(log2)
TUNER_CPU_MATH1(logb)
TUNER_CPU_MATH1(nearbyint)
TUNER_CPU_MATH1(rint)
TUNER_CPU_MATH1(round)
TUNER_CPU_MATH1(sin)
TUNER_CPU_MATH1(sinh)
TUNER_CPU_MATH1(sqrt)
TUNER_CPU_MATH1(tan)
TUNER_CPU_MATH1(tanh)
TUNER_CPU_MATH1(tgamma)
TUNER_CPU_MATH1(trunc)
TUNER_CPU_MATH1(j0)
TUNER_CPU_MATH1(j1)
TUNER_CPU_MATH1(y0)
TUNER_CPU_MATH1(y1)
TUNER_CPU_UNARY(int, int, ilogb)
TUNER_CPU_UNARY(long, long, lrint)
TUNER_CPU_UNARY(long long, long long, llrint)
TUNER_CPU_UNARY(long, long, lround)
TUNER_CPU_UNARY(long long, long long, llround)
TUNER_CPU_MATH2(atan2)
TUNER_CPU_MATH2(copysign)
TUNER_CPU_MATH2(fdim)
TUNER_CPU_MATH2(fmax)
TUNER_CPU_MATH2(fmin)
TUNER_CPU_MATH2(fmod)
TUNER_CPU_MATH2(hypot)
TUNER_CPU_MATH2(nextafter)
TUNER_CPU_MATH2(pow)
TUNER_CPU_MATH2(remainder)
TUNER_CPU_MATH_WITH(frexp, int*, int*)
TUNER_CPU_MATH_WITH(modf, float*, double*)
TUNER_CPU_MATH_WITH(ldexp, int, int)
TUNER_CPU_MATH_WITH(scalbn, int, int)
TUNER_CPU_MATH_WITH(scalbln, long, long)

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
void sincos(double, double*, double*) noexcept;
void sincosf(float, float*, float*) noexcept;
double remquo(double, double, int*) noexcept;
float remquof(float, float, int*) noexcept;
double jn(int, double) noexcept;
float jnf(int, float) noexcept;
double yn(int, double) noexcept;
float ynf(int, float) noexcept;
double nan(const char*) noexcept;
float nanf(const char*) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}

template <class T, class = typename tuner_cpu::EnableIf<__is_same(T, float)>::Type>
T fma(T x, T y, T z) {
  return fmaf(x, y, z);
}
template <class T, class Int,
          class = typename tuner_cpu::EnableIf<__is_same(T, float) && __is_same(Int, int)>::Type>
T pow(T x, Int y) {
  return powf(x, y);
}
template <class = void>
void sincos(float x, float* s, float* c) {
  sincosf(x, s, c);
}
template <class = void>
long abs(long x) {
  return labs(x);
}
template <class = void>
long long abs(long long x) {
  return llabs(x);
}
template <class = void>
float abs(float x) {
  return fabsf(x);
}
template <class = void>
double abs(double x) {
  return fabs(x);
}
template <class = void>
bool isnan(double x) {
  return __builtin_isnan(x);
}
template <class = void>
bool isinf(double x) {
  return __builtin_isinf(x);
}
template <class = void>
bool isfinite(double x) {
  return __builtin_isfinite(x);
}
template <class = void>
bool signbit(double x) {
  return __builtin_signbit(x);
}

// Plain functions, as in CUDA, so that they win over a user's own template of the same name.
#define TUNER_CPU_MIN_MAX(Result, A, B)                                              \
  constexpr Result min(A a, B b) { return (Result)b < (Result)a || a != a ? b : a; } \
  constexpr Result max(A a, B b) { return (Result)b > (Result)a || a != a ? b : a; }
#define TUNER_CPU_MIN_MAX_PAIR(Wider, Narrower)   \
  TUNER_CPU_MIN_MAX(Narrower, Narrower, Narrower) \
  TUNER_CPU_MIN_MAX(Wider, Wider, Wider)          \
  TUNER_CPU_MIN_MAX(Wider, Wider, Narrower)       \
  TUNER_CPU_MIN_MAX(Wider, Narrower, Wider)
TUNER_CPU_MIN_MAX_PAIR(unsigned, int)
TUNER_CPU_MIN_MAX_PAIR(unsigned long, long)
TUNER_CPU_MIN_MAX_PAIR(unsigned long long, long long)
TUNER_CPU_MIN_MAX_PAIR(double, float)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

namespace tuner_cpu {

constexpr double pi = 3.14159265358979323846;

// sin(pi * x + quarter_turns * pi / 2), reduced exactly so that the zeros are exact.
template <class = void>
double sin_pi(double x, int quarter_turns) {
  int quadrant = 0;
  const double angle = pi * remquo(x, 0.5, &quadrant);
  quadrant += quarter_turns;
  const double value = quadrant & 1 ? cos(angle) : sin(angle);
  return quadrant & 2 ? 0.0 - value : value;
}

// Newton's method on log(erfc), which is concave, so that it converges from any start.
template <class = void>
double inverse_erfc(double y) {
  if (y > 1) return -inverse_erfc(2 - y);
  if (!(y > 0)) return y == 0 ? __builtin_inf() : __builtin_nan("");
  double x = sqrt(-log(y));
  for (int step = 0; step < 8; ++step) x += log(erfc(x) / y) * erfc(x) / exp(-x * x) * sqrt(pi) / 2;
  return x;
}

template <class = void>
double inverse_erf(double y) {
  if (fabs(y) >= 0.5) return copysign(inverse_erfc(1 - fabs(y)), y);
  double x = y;
  for (int step = 0; step < 5; ++step) x -= (erf(x) - y) * exp(x * x) * sqrt(pi) / 2;
  return x;
}

template <class = void>
double scaled_erfc(double x) {
  if (x < 10) return exp(x * x) * erfc(x);
  double fraction = x;
  for (int k = 16; k > 0; --k) fraction = x + 0.5 * k / fraction;
  return 1 / (fraction * sqrt(pi));
}

// The modified Bessel function of the first kind, whose series has no negative terms.
template <class = void>
double bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = 0;
  for (int k = 1; k < 1000; ++k) sum += term, term *= x * x / 4 / (k * (k + order));
  return sum;
}

}  // namespace tuner_cpu

// Each is worked out in double, and rounded once for float.
#define TUNER_CPU_DERIVED(name, formula)                                              \
  template <class T = double>                                                         \
  double name(tuner_cpu::Exactly<T> x) {                                              \
    return formula;                                                                   \
  }                                                                                   \
  template <class = void>                                                             \
  float name##f(float x) {                                                            \
    return name<double>(x);                                                           \
  }                                                                                   \
  template <class T, class = typename tuner_cpu::EnableIf<__is_same(T, float)>::Type> \
  T name(T x) {                                                                       \
    return name##f(x);                                                                \
  }
TUNER_CPU_DERIVED(rsqrt, 1 / sqrt(x))
TUNER_CPU_DERIVED(rcbrt, 1 / cbrt(x))
TUNER_CPU_DERIVED(sinpi, tuner_cpu::sin_pi(x, 0))
TUNER_CPU_DERIVED(cospi, tuner_cpu::sin_pi(x, 1))
TUNER_CPU_DERIVED(erfinv, tuner_cpu::inverse_erf(x))
TUNER_CPU_DERIVED(erfcinv, tuner_cpu::inverse_erfc(x))
TUNER_CPU_DERIVED(erfcx, tuner_cpu::scaled_erfc(x))
TUNER_CPU_DERIVED(cyl_bessel_i0, tuner_cpu::bessel_i(0, x))
TUNER_CPU_DERIVED(cyl_bessel_i1, tuner_cpu::bessel_i(1, x))
TUNER_CPU_DERIVED(normcdf, erfc(-x / sqrt(2.0)) / 2)
TUNER_CPU_DERIVED(normcdfinv, -sqrt(2.0) * tuner_cpu::inverse_erfc(2 * x))

template <class T>
void sincospi(tuner_cpu::Exactly<T> x, T* s, T* c) {
  *s = sinpi(x), *c = cospi(x);
}
template <class T = float>
void sincospif(tuner_cpu::Exactly<T> x, T* s, T* c) {
  sincospi(x, s, c);
}

#define TUNER_CPU_NORMS(T, f)                                                        \
  inline T rhypot##f(T a, T b) { return 1 / hypot(a, b); }                           \
  inline T norm3d##f(T a, T b, T c) { return hypot(hypot(a, b), c); }                \
  inline T norm4d##f(T a, T b, T c, T d) { return hypot(hypot(a, b), hypot(c, d)); } \
  inline T rnorm3d##f(T a, T b, T c) { return 1 / norm3d##f(a, b, c); }              \
  inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d##f(a, b, c, d); }
TUNER_CPU_NORMS(float, f)
TUNER_CPU_NORMS(double, )

// The fast forms are as exact as the others here. They are macros because the C library
// declares some of the same names.
#define __sinf(...) ::sinf(__VA_ARGS__)
#define __cosf(...) ::cosf(__VA_ARGS__)
#define __tanf(...) ::tanf(__VA_ARGS__)
#define __tanhf(...) ::tanhf(__VA_ARGS__)
#define __sincosf(...) ::sincosf(__VA_ARGS__)
#define __expf(...) ::expf(__VA_ARGS__)
#define __exp10f(...) ::exp10f(__VA_ARGS__)
#define __logf(...) ::logf(__VA_ARGS__)
#define __log2f(...) ::log2f(__VA_ARGS__)
#define __log10f(...) ::log10f(__VA_ARGS__)
#define __powf(...) ::powf(__VA_ARGS__)
#define __isnanf(...) ::isnan(__VA_ARGS__)
#define __isinff(...) ::isinf(__VA_ARGS__)
#define __finitef(...) ::isfinite(__VA_ARGS__)
#define __signbitf(...) ::signbit(__VA_ARGS__)
inline float __fdividef(float x, float y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
