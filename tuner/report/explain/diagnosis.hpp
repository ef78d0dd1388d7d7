#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/report/explain/evidence.hpp"

namespace tuner {

enum class Bound { memory, cache, compute, launch, blocks, parallelism };
std::string_view name_of(Bound bound);

struct Advice {
  std::string kind;  // For programs: "spills".
  std::string text;
};

// How far a verdict is from what the device can do, and why.
struct Diagnosis {
  std::optional<Bound> bound;  // Empty unless a measurement shows it.
  // "by memory: …" or "unknown: …". Empty without microbenchmarks, as on the cpu device.
  std::string reason;
  // The time of the slowest microbenchmark that no kernel for this work can avoid, and the
  // verdict's time over it, which is at least 1. Empty unless plain kernels account for most of the
  // time: the rest could be work that the template does not declare.
  std::optional<double> limit_us;
  std::optional<double> most_gain;
  std::string above_ceiling;  // The figure that is, and the likely cause; or nothing.
  std::vector<Advice> advice;

  [[nodiscard]] bool at_limit() const { return most_gain && *most_gain < 1.05; }
};

Diagnosis diagnose(const Evidence& evidence);

// What to try, given the rest of the diagnosis.
std::vector<Advice> advise(const Evidence& evidence, const Diagnosis& diagnosis);
// Its advice, and to widen each range that ends at the winner, unless nothing is left to gain.
std::vector<Advice> with_edges(const Diagnosis& diagnosis, const Template& kt,
                               std::span<const ParamEffect> effects);

}  // namespace tuner
