#pragma once

// The fields of a verdict's JSON that say how good it is, and why.

#include <optional>

#include "tuner/report/explain/diagnosis.hpp"
#include "tuner/support/json.hpp"

namespace tuner::report {

Json or_null(const std::optional<double>& value);
Json value_json(const Literal& value);
Json params_of(const Template& kt, const Configuration& configuration);

// To be merged into `best`.
Json limit_fields(const Template& kt, const Verdict& verdict, const Evidence& evidence);

}  // namespace tuner::report
