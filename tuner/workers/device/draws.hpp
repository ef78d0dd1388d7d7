#pragma once

#include "tuner/support/scalar.hpp"
#include "tuner/workers/device/device_code/check_types.cuh"

namespace tuner {

// The kinds of data for a buffer with no INIT.
enum class Draw {
  usual,
  mixed_signs,
  negative,
  zero,
  constant,
  // For floating-point numbers.
  small,
  tiny,
  large,
  huge,
  shifted_up,
  shifted_down,
  shifted_far,
  // For integers.
  whole_range,
  positive_range,
};

// A struct may have both kinds of member.
struct Draws {
  Draw reals = Draw::usual;
  Draw integers = Draw::usual;

  bool operator==(const Draws&) const = default;
};

checks::RandomRange range_of(const Draws& draws, Scalar scalar);

bool is_signed_integer(Scalar scalar);

}  // namespace tuner
