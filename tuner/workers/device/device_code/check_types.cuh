// The arguments of the kernels in checks.cuh. The host includes this file too.
#pragma once

namespace tuner::checks {

using Word = unsigned long long;

// One field of every element of a buffer: `run` scalars in a row, every `stride` bytes.
struct View {
  Word address;
  Word stride;
  Word run;
  Word count;  // Of scalars, in all.
  int bytes;   // Of a scalar.
  int is_signed;
  int fraction_bits;  // 0 for integers.
};

// The fields of the first `count` elements of a buffer, by which those are put in order.
struct Keys {
  View fields[16];
  int field_count;
  Word address;
  Word count;
};

// When two scalars match. Equal bits always do.
struct Rule {
  enum Kind : int { bits, ulps, bounds };

  Kind kind;
  Word most_ulps;
  double relative;
  double absolute;
  double typical;  // Of the right values, to scale errors by.
  double largest;  // Unless it is 0, right values beyond it or not finite are not checked.

  // For each scalar, the upper half of a double: how far it moves when the inputs move a little.
  Word spread_address;
  double spread_gain;
  Word most_excused;  // How many integers may need their spread.
  Word most_wrong;    // How many values may differ, since the oracle's own are erratic.

  // Of an `inout`, whose error must also be small beside its change.
  Word initial_address;
  double typical_change;
  double own_rounding;
  double change_spread_gain;
};

// Starts as zeros. Positions are stored inverted, so that the largest is the first.
struct Tally {
  Word wrong;
  Word inverted_first_wrong;
  Word unwritten;
  Word inverted_first_unwritten;
  Word excused;
  Word inverted_first_excused;
  Word worst_ulps;
  double worst_absolute;
  double worst_relative;
};

// The magnitudes at one scalar. `value` is negative if it is not finite.
struct Sample {
  double value;
  double change;
  double spread;
};

struct RandomRange {
  enum Shape : int { uniform, without_zero, normal };

  double low;   // Or the mean.
  double high;  // Or the standard deviation.
  Word integer_low;
  Word integer_high;
  Shape shape;
};

constexpr int no_poison = -1;
constexpr int poison_flavours = 3;

}  // namespace tuner::checks
