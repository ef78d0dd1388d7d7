// What <cmath> and <math.h> add to the built-in functions. The real ones take long to parse.
#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_Ef float(M_E)
#define M_LOG2Ef float(M_LOG2E)
#define M_LOG10Ef float(M_LOG10E)
#define M_LN2f float(M_LN2)
#define M_LN10f float(M_LN10)
#define M_PIf float(M_PI)
#define M_PI_2f float(M_PI_2)
#define M_PI_4f float(M_PI_4)
#define M_1_PIf float(M_1_PI)
#define M_2_PIf float(M_2_PI)
#define M_2_SQRTPIf float(M_2_SQRTPI)
#define M_SQRT2f float(M_SQRT2)
#define M_SQRT1_2f float(M_SQRT1_2)
#define MAXFLOAT __FLT_MAX__

#define TUNER_CPU_BOTH(name) using ::name, ::name##f;
namespace std {
using ::abs, ::isfinite, ::isinf, ::isnan, ::signbit;
TUNER_CPU_BOTH(acos)
TUNER_CPU_BOTH(acosh)
TUNER_CPU_BOTH(asin)
TUNER_CPU_BOTH(asinh)
TUNER_CPU_BOTH(atan)
TUNER_CPU_BOTH(atan2)
TUNER_CPU_BOTH(atanh)
TUNER_CPU_BOTH(cbrt)
TUNER_CPU_BOTH(ceil)
TUNER_CPU_BOTH(copysign)
TUNER_CPU_BOTH(cos)
TUNER_CPU_BOTH(cosh)
TUNER_CPU_BOTH(erf)
TUNER_CPU_BOTH(erfc)
TUNER_CPU_BOTH(exp)
TUNER_CPU_BOTH(exp2)
TUNER_CPU_BOTH(expm1)
TUNER_CPU_BOTH(fabs)
TUNER_CPU_BOTH(fdim)
TUNER_CPU_BOTH(floor)
TUNER_CPU_BOTH(fma)
TUNER_CPU_BOTH(fmax)
TUNER_CPU_BOTH(fmin)
TUNER_CPU_BOTH(fmod)
TUNER_CPU_BOTH(frexp)
TUNER_CPU_BOTH(hypot)
TUNER_CPU_BOTH(ilogb)
TUNER_CPU_BOTH(ldexp)
TUNER_CPU_BOTH(lgamma)
TUNER_CPU_BOTH(llrint)
TUNER_CPU_BOTH(llround)
TUNER_CPU_BOTH(log)
TUNER_CPU_BOTH(log10)
TUNER_CPU_BOTH(log1p)
TUNER_CPU_BOTH(log2)
TUNER_CPU_BOTH(logb)
TUNER_CPU_BOTH(lrint)
TUNER_CPU_BOTH(lround)
TUNER_CPU_BOTH(modf)
TUNER_CPU_BOTH(nan)
TUNER_CPU_BOTH(nearbyint)
TUNER_CPU_BOTH(nextafter)
TUNER_CPU_BOTH(pow)
TUNER_CPU_BOTH(remainder)
TUNER_CPU_BOTH(remquo)
TUNER_CPU_BOTH(rint)
TUNER_CPU_BOTH(round)
TUNER_CPU_BOTH(scalbln)
TUNER_CPU_BOTH(scalbn)
TUNER_CPU_BOTH(sin)
TUNER_CPU_BOTH(sinh)
TUNER_CPU_BOTH(sqrt)
TUNER_CPU_BOTH(tan)
TUNER_CPU_BOTH(tanh)
TUNER_CPU_BOTH(tgamma)
TUNER_CPU_BOTH(trunc)
}  // namespace std
