#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "tuner/launch/schedule.hpp"

namespace tuner::launch {

// A 16-bit floating-point number.
template <int fraction_bits>
struct NarrowFloat {
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  static constexpr int one = 1 << fraction_bits;
  static constexpr int infinity = (2 * bias + 1) * one;

  std::uint16_t bits = 0;

  NarrowFloat() = default;
  explicit NarrowFloat(float value)
      : bits(static_cast<std::uint16_t>((std::signbit(value) ? 0x8000 : 0) |
                                        encode(std::fabs(value)))) {}

  [[nodiscard]] float widened() const {
    const int magnitude = bits & 0x7fff;
    const int exponent = magnitude < one ? 1 : magnitude / one;
    const auto digits = static_cast<float>(magnitude - (exponent - 1) * one);
    const float value = magnitude < infinity ? std::ldexp(digits, exponent - bias - fraction_bits)
                        : magnitude == infinity ? std::numeric_limits<float>::infinity()
                                                : std::numeric_limits<float>::quiet_NaN();
    return bits == magnitude ? value : -value;
  }

 private:
  static int encode(float magnitude) {
    if (std::isnan(magnitude)) return 0x7fff;
    const int exponent = std::ilogb(magnitude) < 1 - bias ? 1 - bias : std::ilogb(magnitude);
    if (exponent > bias) return infinity;
    const float digits = std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent));
    return (exponent + bias - 1) * one + static_cast<int>(digits);
  }
};
using Half = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;

template <class Number>
Number read_as(const void* source) {
  Number number{};
  std::memcpy(static_cast<void*>(&number), source, sizeof(number));
  return number;
}

template <class Number>
std::uint64_t bits_of(Number number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof(number));
  return bits;
}

inline std::int64_t read_integer(const void* source, Scalar scalar) {
  switch (scalar) {
    case Scalar::i8:
      return read_as<std::int8_t>(source);
    case Scalar::i16:
      return read_as<std::int16_t>(source);
    case Scalar::u16:
      return read_as<std::uint16_t>(source);
    case Scalar::i32:
      return read_as<std::int32_t>(source);
    case Scalar::u32:
      return read_as<std::uint32_t>(source);
    default:
      return scalar <= Scalar::u8 ? read_as<std::uint8_t>(source) : read_as<std::int64_t>(source);
  }
}

inline double read_real(const void* source, Scalar scalar) {
  if (scalar == Scalar::u64) return static_cast<double>(read_as<std::uint64_t>(source));
  if (scalar < Scalar::f16) return static_cast<double>(read_integer(source, scalar));
  if (scalar == Scalar::f64) return read_as<double>(source);
  if (scalar == Scalar::f32) return static_cast<double>(read_as<float>(source));
  return static_cast<double>(scalar == Scalar::f16 ? read_as<Half>(source).widened()
                                                   : read_as<BFloat16>(source).widened());
}

inline std::uint64_t real_bits(double number, Scalar scalar) {
  if (scalar == Scalar::f64) return bits_of(number);
  const auto single = static_cast<float>(number);
  if (scalar == Scalar::f32) return bits_of(single);
  return scalar == Scalar::f16 ? Half(single).bits : BFloat16(single).bits;
}

inline double apply(RealOp op, double a, double b) {
  switch (op) {
    case RealOp::negate:
      return -a;
    case RealOp::sqrt:
      return std::sqrt(a);
    case RealOp::rsqrt:
      return 1 / std::sqrt(a);
    case RealOp::exp:
      return std::exp(a);
    case RealOp::log:
      return std::log(a);
    case RealOp::log2:
      return std::log2(a);
    case RealOp::add:
      return a + b;
    case RealOp::subtract:
      return a - b;
    case RealOp::multiply:
      return a * b;
    case RealOp::divide:
      return a / b;
    case RealOp::pow:
      return std::pow(a, b);
    default:
      return a;
  }
}

// For Member::Kind::compute.
inline std::uint64_t compute(const Argument& argument, const char* built) {
  const auto rounded = [&](double number) {
    return argument.from == Scalar::f32 ? static_cast<double>(static_cast<float>(number)) : number;
  };
  const auto operand = [&](std::size_t at) {
    return rounded(read_as<double>(built + argument.built + (at * sizeof(double))));
  };
  const auto op = static_cast<RealOp>(argument.operand.value);
  return real_bits(rounded(apply(op, operand(0), op >= RealOp::add ? operand(1) : 0)), argument.to);
}

// Writes a number as the parameter takes it. False if it does not fit. A GPU's host is
// little-endian, so a narrower integer starts where the word does.
inline bool convert(const Argument& argument, const void* source, std::uint64_t& word) {
  if (argument.to >= Scalar::f16) {
    word = real_bits(read_real(source, argument.from), argument.to);
    return true;
  }
  const std::int64_t number = read_integer(source, argument.from);
  word = static_cast<std::uint64_t>(number);
  return number >= argument.low && number <= argument.high &&
         (number >= 0 || argument.from != Scalar::u64);
}

}  // namespace tuner::launch
