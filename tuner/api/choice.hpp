#pragma once

#include <span>
#include <tuner/runtime.hpp>

#include "tuner/planning/planner.hpp"
#include "tuner/report/document/document.hpp"
#include "tuner/results/tuning_result.hpp"

namespace tuner {

runtime::Macros named_values(std::span<const Macro> macros, std::span<const Literal> values);

// As for a default: with no origin, time or tuned sizes.
runtime::Choice choice_of(const Instance& instance, const Interface& interface,
                          const DeviceInfo& device);
// Adds what was measured at `tuned`.
void add_figures(runtime::Choice& choice, const Template& kt, const Problem& tuned,
                 const Verdict& verdict, const DeviceInfo& device);

runtime::Explanation explanation_of(const report::Document& document);

// Adds the result's explanation to `explanations`, unless that is null.
runtime::TuneResult public_result(const Template& kt, const TuningResult& result,
                                  std::vector<runtime::Explanation>* explanations);

}  // namespace tuner
