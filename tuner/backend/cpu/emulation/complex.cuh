// <cuComplex.h>
#pragma once

#define TUNER_CPU_COMPLEX(Complex, T, f)                                            \
  typedef T##2 Complex;                                                             \
  inline Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }  \
  inline T cuCreal##f(Complex a) { return a.x; }                                    \
  inline T cuCimag##f(Complex a) { return a.y; }                                    \
  inline T cuCabs##f(Complex a) { return hypot(a.x, a.y); }                         \
  inline Complex cuConj##f(Complex a) { return {a.x, -a.y}; }                       \
  inline Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; } \
  inline Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; } \
  inline Complex cuCmul##f(Complex a, Complex b) {                                  \
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                          \
  }                                                                                 \
  inline Complex cuCfma##f(Complex a, Complex b, Complex c) {                       \
    return cuCadd##f(cuCmul##f(a, b), c);                                           \
  }                                                                                 \
  inline Complex cuCdiv##f(Complex a, Complex b) {                                  \
    const T length = cuCabs##f(b);                                                  \
    return cuCmul##f({a.x / length, a.y / length}, {b.x / length, -b.y / length});  \
  }
TUNER_CPU_COMPLEX(cuFloatComplex, float, f)
TUNER_CPU_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return {a.x, a.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return {float(a.x), float(a.y)}; }
