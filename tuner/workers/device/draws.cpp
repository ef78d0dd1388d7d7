#include "tuner/workers/device/draws.hpp"

namespace tuner {
namespace {

// The signed ranges differ by powers of two, so they scale one another exactly.
checks::RandomRange real_range(Draw draw, Scalar scalar) {
  const auto around = [](double middle, double reach) {
    return checks::RandomRange{middle - reach, middle + reach};
  };
  // Enough for exp() to overflow.
  const double shift = scalar == Scalar::f64 ? 1000 : 200;
  switch (draw) {
    case Draw::mixed_signs:
      return around(0, 2);
    case Draw::negative:
      return around(-1, 0.5);
    case Draw::zero:
      return around(0, 0);
    case Draw::constant:
      return around(0.75, 0);
    case Draw::small:
      return around(0, scalar == Scalar::f16 ? 0x1p-5 : 0x1p-9);
    case Draw::tiny:
      return around(0, scalar == Scalar::f16 ? 0x1p-10 : 0x1p-24);
    case Draw::large:
      return around(0, 64);
    case Draw::huge:
      return around(0, 0x1p15);
    case Draw::shifted_up:
      return around(shift, 1);
    case Draw::shifted_down:
      return around(-shift, 1);
    case Draw::shifted_far:  // The squares lose the variance, and the numbers themselves keep it.
      return around(scalar == Scalar::f64 ? 1e9 : 1e4, size_of(scalar) == 2 ? 64 : 1);
    default:
      return around(1, 0.5);
  }
}

// Only the zero set has zeros, so that the others suit a divisor.
checks::RandomRange integer_range(Draw draw, Scalar scalar) {
  const auto between = [](checks::Word low, checks::Word high) {
    return checks::RandomRange{0, 0, low, high, checks::RandomRange::without_zero};
  };
  if (draw == Draw::zero) return {};
  if (scalar == Scalar::boolean) return {0, 0, draw == Draw::constant ? 1U : 0U, 1};
  const bool is_signed = is_signed_integer(scalar);
  const checks::Word most = ~0ULL >> (64 - (8 * size_of(scalar)) + (is_signed ? 1 : 0));
  if (draw == Draw::constant) return between(3, 3);
  if (draw == Draw::whole_range) return between(is_signed ? ~most : 0, most);
  if (draw == Draw::positive_range) return between(0, most);
  if (draw == Draw::mixed_signs && is_signed) return between(-100ULL, 100);
  if (draw == Draw::negative && is_signed) return between(-100ULL, -1ULL);
  return between(1, 100);
}

}  // namespace

checks::RandomRange range_of(const Draws& draws, Scalar scalar) {
  return is_floating(scalar) ? real_range(draws.reals, scalar)
                             : integer_range(draws.integers, scalar);
}

bool is_signed_integer(Scalar scalar) {
  return scalar == Scalar::i8 || scalar == Scalar::i16 || scalar == Scalar::i32 ||
         scalar == Scalar::i64;
}

}  // namespace tuner
