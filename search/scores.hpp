#pragma once

#include <vector>

#include "search/strategy.hpp"

namespace tuner::search {

// Whether `a` is the better outcome. A failure is worse than any time.
inline bool beats(Outcome a, Outcome b) { return a && (!b || *a < *b); }

// The rank of each outcome as a quantile of the normal distribution: lower is better, and failures
// tie for last. Ranks are blind to the unit, and to how slow the slow points are.
std::vector<float> normal_scores(const std::vector<Outcome>& outcomes);

// Mostly normal_scores(), with a share of each point's speed. Ranks alone would make as much of the
// noise between near equals as of a real gain.
std::vector<float> blended_scores(const std::vector<Outcome>& outcomes);

}  // namespace tuner::search
