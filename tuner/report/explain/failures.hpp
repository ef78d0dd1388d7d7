#pragma once

#include <span>
#include <vector>

#include "tuner/results/tuning_result.hpp"

namespace tuner {

// Variants that failed for one reason: the same status, and the same message but for its numbers.
struct FailureGroup {
  const Evaluation* example = nullptr;  // The first.
  std::size_t count = 0;
};

// The commonest first.
std::vector<FailureGroup> group_failures(std::span<const Evaluation> evaluations);

}  // namespace tuner
