#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "tuner/language/literal.hpp"
#include "tuner/planning/interface.hpp"
#include "tuner/planning/planner.hpp"
#include "tuner/results/effects.hpp"
#include "tuner/results/measurement.hpp"
#include "tuner/results/readings.hpp"
#include "tuner/results/rule.hpp"
#include "tuner/results/size_range.hpp"

namespace tuner {

// Raised when the checks change, so that the next run checks stored results again.
inline constexpr int current_checks = 2;

// The finalist that passed every check and was best, with what it takes to use it elsewhere.
struct Verdict {
  // The default configuration.
  struct Default {
    Configuration configuration;
    std::optional<Metric> timing;  // Empty if it failed a check.
    Interface interface;           // Empty if it did not compile.
    bool right_at_other_sizes = false;
    std::optional<SizeRange> range;  // Only if it failed beyond it. Else it serves at any size.
  };
  // The host function of the `baseline` line.
  struct Baseline {
    std::string name;
    std::string key;                        // From baseline_key().
    std::map<std::string, Metric> metrics;  // Empty if it could not be timed.
    std::string failure;                    // Why not, or why its results would not pass.
  };
  struct CheckedData {
    std::string name;
    std::string digest;
    bool applies = true;  // Whether the winner's `require`s hold there.
  };

  Configuration configuration;
  Metric timing;
  bool timed_on_signed = false;
  std::string l2_method;
  std::string toolchain;
  int checks = current_checks;  // Those that it passed.
  std::uint64_t worst_ulps = 0;
  double worst_error = 0;  // As a share of the right value's size plus the typical one's.
  Interface interface;
  std::vector<Constants::Fill> fills;
  ValueLayouts layouts;
  bool right_at_other_sizes = false;
  std::optional<SizeRange> range;      // Where it serves. Verdicts of the first checks have none.
  std::vector<std::string> data_sets;  // The other data that it passed on: "signed", "zero".
  bool in_template_lists = true;       // False if only --param offered it.
  std::vector<Problem> verified_at;    // Besides the tuned size.
  std::vector<std::string> size_requirements;  // Those under which these sizes were chosen.
  std::vector<CheckedData> checked_data;       // The folders of `data`; its own first.
  Default by_default;
  std::optional<Baseline> baseline;
  Objective objective = Objective::time;
  std::vector<Measurement> finalists;  // The best first.
  std::vector<std::string> warnings;
  std::vector<ParamEffect> effects;               // On the time, if that was the objective.
  std::optional<ReferenceTimes> reference_times;  // Never for the cpu device.
  std::optional<Counters> counters;
  std::string counters_refusal;      // Why this run could not read them. It is not stored.
  std::shared_ptr<const Rule> rule;  // If it is a variant of one.
  std::size_t place_in_rule = 0;
  // Of the caller's function that it was checked against. Empty if there was none.
  std::string reference_name;
  std::string reference_key;

  [[nodiscard]] const Rule::Variant& rule_variant() const { return rule->variants[place_in_rule]; }
};

}  // namespace tuner
