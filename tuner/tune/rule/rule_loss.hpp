#pragma once

#include "tuner/results/kernel_table.hpp"
#include "tuner/tune/rule/survey.hpp"

namespace tuner {

// Searches at shapes that the survey has not seen, or at all of a small set, and times what `table`
// runs there side by side with the fastest that are found. Empty if that shows one of its variants
// to be wrong.
std::optional<Rule::Loss> measure_loss(const RuleJob& job, ShapeSearch& search, Survey& survey,
                                       const KernelTable& table);

// Whether `found` beats `stored` side by side at some of the job's shapes, or serves more of them.
bool is_faster(const RuleJob& job, ShapeSearch& search, const KernelTable& found,
               const KernelTable& stored);

}  // namespace tuner
