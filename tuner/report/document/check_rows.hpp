#pragma once

// What a verdict was checked on.

#include <string>

#include "tuner/results/tuning_result.hpp"
#include "tuner/support/json.hpp"

namespace tuner::report {

std::string verified_rows(const Template& kt, const Verdict& verdict, const Problem& asked);
// Fields of `best`.
Json verified_fields(const Template& kt, const Verdict& verdict, const Problem& asked);
// What stands in place of a verdict.
std::string no_verdict_text(const TuningResult& result);

}  // namespace tuner::report
