#pragma once

#include <optional>
#include <span>

#include "tuner/workers/device/protocol.hpp"

namespace tuner {

// How large some numbers are, in a way that zeros, masks and outliers do not sway.
struct Magnitudes {
  double typical = 0;
  double high = 0;
  bool only_repeats = false;  // There were only a few values, over and over.
};

Magnitudes magnitudes_of(std::vector<double> sizes);

// What is known of one field of an output.
struct Evidence {
  std::span<const checks::Sample> samples;
  Address initial = 0;        // Of an `inout`.
  Address spread = 0;         // 0 if it is not measured.
  bool lacks_spread = false;  // It was wanted, and could not be measured.
  double nudge = 0;           // The share by which the inputs were moved for it.
  std::optional<double> input_size;
  double inputs_per_output = 1;
  std::optional<double> usual_scale;
};

// A tolerance on a struct with floating-point members is not meant for an index beside them.
bool stays_exact(const BufferSpec& buffer, Scalar scalar);

// By what share to move inputs, where this is the coarsest floating-point type.
double nudge_for(Scalar scalar);
bool uses_spread(const BufferSpec& buffer, Scalar scalar, Leniency leniency);

// See Scales.
double scale_of(std::span<const checks::Sample> samples);
checks::Rule rule_for(const BufferSpec& buffer, const Field& field, const Evidence& evidence,
                      const Judging& judging);

}  // namespace tuner
