#pragma once

// Where a stored configuration may serve, and the words for where it may not.

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "tuner/planning/planner.hpp"
#include "tuner/results/size_range.hpp"

namespace tuner {

// "from n=1 to n=4096"; "from m=1 n=1 to m=64 n=16 or m=16 n=64".
std::string checked_sizes_text(const Template& kt, const SizeRange& range);
// {"least": {"n": 1}, "most": [{"n": 4096}]}, or null.
nlohmann::ordered_json range_json(const Template& kt, const std::optional<SizeRange>& range);

// What to do so that the next verdict's range holds `problem`.
std::string how_to_widen(const Template& kt, const Problem& problem);

// Why a run that launches nothing is refused, if this output has elements.
std::string undone_text(const Buffer& output);
// For a verdict with Verdict::checks below current_checks.
std::string earlier_checks_notice(const Template& kt);

}  // namespace tuner
