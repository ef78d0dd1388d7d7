#pragma once

#include "tuner/results/stored_verdicts.hpp"
#include "tuner/tune/rule/shape_search.hpp"

namespace tuner {

// Equal for tunings that are asked the same. Empty with a budget, since another run gets further.
std::string rule_signature(const RuleJob& job, std::size_t most_variants);

// The variants of the stored rule with that signature, if all still serve.
std::vector<StoredVerdict> standing_rule(const RuleJob& job, const std::string& signature);

// Likewise of the latest one whose range holds the job's.
std::vector<StoredVerdict> covering_rule(const RuleJob& job);

// Each has the task of its search. The rules that this one replaces go.
void store_rule(const RuleJob& job, const std::vector<StoredVerdict>& variants);

}  // namespace tuner
