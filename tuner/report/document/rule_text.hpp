#pragma once

// Many sizes at a glance: a rule, or the verdicts of a list.

#include <optional>
#include <span>

#include "tuner/results/stored_verdicts.hpp"
#include "tuner/results/tuning_result.hpp"
#include "tuner/support/json.hpp"

namespace tuner::report {

std::string rule_text(const Template& kt, const DeviceInfo& device, const StoredRule& stored);
Json rule_json(const Template& kt, const DeviceInfo& device, const StoredRule& stored,
               std::optional<std::size_t> only_variant = std::nullopt);
// The rule of a variant that has just been tuned, or that stands alone.
StoredRule rule_of(const Problem& problem, const Verdict& verdict);

// For the verdict of a rule's variant; else nothing.
std::string rule_row(const Template& kt, const Verdict& verdict);

// A line for each verdict of a single size, if there are several.
std::string sizes_text(const Template& kt, std::span<const TuningResult> results);

}  // namespace tuner::report
