#pragma once

#include "tuner/tune/rule/shape_search.hpp"

namespace tuner {

// Chooses a rule for the shapes, checks it, measures what it loses and stores it. There is a result
// for each variant, at one of its shapes, and the first has the counts and the profile of the
// whole. If there can be no rule, the only result says why.
std::vector<TuningResult> tune_rule(const RuleJob& job);

}  // namespace tuner
