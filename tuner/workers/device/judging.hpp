#pragma once

// How the results of one problem are judged, and what its right values showed.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tuner {

// Conditions that the template did not ask for get more room for rounding.
enum class Leniency {
  none,
  slight,  // An integer may round the other way where the oracle's own nearly does.
  clear,   // Only a clear difference counts, and only where the right value is finite.
  gross,   // The same, for data whose rounding errors all point one way.
};

// For each buffer and each of its fields, how large its larger right values are.
using Scales = std::vector<std::vector<double>>;

struct Judging {
  Leniency leniency = Leniency::none;
  // Whether the oracle is examined at once. If not, that waits for the first wrong value.
  bool is_thorough = true;
  bool may_nudge = true;  // False for an oracle that does not survive changed inputs.
  bool finds_blind_spots = true;
  bool inputs_are_tiny = false;
  bool inputs_are_equal = false;
  Scales usual_scales;               // On data of an ordinary size; empty if these are such data.
  std::optional<double> timeout_s;   // For the oracle and the variants alike.
  double memory_share = 1;           // Of what is free.
  std::optional<double> most_error;  // The template's `limit`, on the tuned problem.

  bool operator==(const Judging&) const = default;
};

// Buffers that share an address, by index.
struct SharedAddress {
  std::size_t output = 0;
  std::size_t input = 0;

  bool operator==(const SharedAddress&) const = default;
};

// A wrong answer that the check of one output would let pass.
struct BlindSpot {
  enum class Kind { zeros, untouched, other_inputs };

  std::size_t buffer = 0;
  Kind kind = Kind::zeros;
  bool is_exact = false;  // It is the right answer here, so no tolerance could tell.
};

struct OracleReport {
  Scales scales;
  std::vector<BlindSpot> blind_spots;
  bool all_finite = true;  // As far as a sample shows.
  double seconds = 0;      // Of one run of the oracle.
};

// What the oracle or the timer was doing when a request failed.
struct OracleStep {
  enum class Kind : std::uint16_t { none, init, expect, reference, nudged, timing_on_other_data };

  Kind kind = Kind::none;
  std::uint16_t buffer = 0;
};

}  // namespace tuner
