#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tuner/results/verdict.hpp"

namespace tuner::report {

// The winner against the template's `baseline`, and against itself on a card that has been busy.
std::string baseline_rows(const Verdict& verdict);
nlohmann::ordered_json baseline_fields(const Verdict& verdict);

}  // namespace tuner::report
