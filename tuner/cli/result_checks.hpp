#pragma once

// What a verdict was checked on.

#include <string>

#include "tuner/cli/command.hpp"
#include "tuner/session/results.hpp"

namespace tuner::cli {

std::string verified_rows(const Template& kt, const Verdict& verdict);
// Fields of `best`.
Json verified_fields(const Template& kt, const Verdict& verdict);
// What stands in place of a verdict.
std::string no_verdict_text(const TuningResult& result);

}  // namespace tuner::cli
