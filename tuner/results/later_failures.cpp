#include "tuner/results/later_failures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "storage/faults.hpp"
#include "storage/objective.hpp"
#include "tuner/language/key.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/launch/table.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/results/records.hpp"

namespace tuner {
namespace {

// The mistake may have been in the expected values, or in the checks. It is taken to be if the
// configuration has since passed at the same size against other values, or has passed later checks.
// Another data set has other inputs, so a pass there says nothing. Nor does one without a reference
// function, where such a function found the fault.
bool is_overruled(const storage::Cache& cache, const storage::Task& task,
                  const storage::Measurement& failure) {
  return std::ranges::any_of(cache.passes(task, failure.params), [&](const auto& pass) {
    const auto& [other, later] = pass;
    if (data_set_of(later) != data_set_of(failure)) return false;
    if (!reference_key_of(task).empty() && reference_key_of(other).empty()) return false;
    const int newer = storage::checks_in(later.details) - storage::checks_in(failure.details);
    return check_alike(other, task) ? newer > 0
                                    : newer >= 0 && later.measured_at >= failure.measured_at;
  });
}

// A limit may also be too short for the problem, or for a busy machine.
bool is_hang(double limit_s, const Problem& problem, const Problem& tuned, double tuned_us) {
  double expected_s = tuned_us * 1e-6;
  for (std::size_t at = 0; at < tuned.sizes.size(); ++at) {
    if (problem.sizes[at] > tuned.sizes[at])
      expected_s *= launch::size_ratio(problem.sizes[at], tuned.sizes[at]);
  }
  return limit_s >= std::max(100 * expected_s, 0.1);
}

}  // namespace

std::optional<Evaluation> standing_fault(const storage::Cache& cache, const Template& kt,
                                         const storage::Task& task,
                                         const storage::Measurement& measurement) {
  if (!is_fault(measurement) || is_overruled(cache, task, measurement)) return std::nullopt;
  return evaluation_from(kt, measurement);
}

bool is_allowed(const Template& kt, const Scope& scope, const Problem& problem,
                const Configuration& configuration) try {
  return requirements_hold(kt, scope, problem, configuration);
} catch (const InputError&) {
  return false;  // The template no longer works at that size.
}

std::vector<KnownFault> known_faults(const storage::Cache& cache, const Template& kt,
                                     const std::string& source_key, const std::string& device_key,
                                     const std::vector<Literal>& fixed) {
  std::vector<KnownFault> faults;
  for (const storage::Task& task : cache.tasks(kt.name)) {
    if (task.source_key != source_key || task.device_key != device_key) continue;
    const auto problem = problem_from(kt, task.problem);
    if (!problem || problem->fixed != fixed) continue;
    for (const storage::Measurement& measurement : cache.measurements(task)) {
      const auto evaluation = standing_fault(cache, kt, task, measurement);
      if (!evaluation) continue;
      faults.push_back({evaluation->configuration,
                        *problem,
                        false,
                        fmt::format("is {}: {}", measurement.status, measurement.message),
                        {},
                        is_for_checks(task),
                        reference_key_of(task)});
    }
    const auto record = cache.verdict(task);
    if (!record) continue;
    const Verdict::Default by_default = verdict_from(kt, *record).by_default;
    if (!by_default.timing) {
      faults.push_back({by_default.configuration, *problem, false, "failed its checks"});
    } else if (!by_default.right_at_other_sizes) {
      faults.push_back({by_default.configuration, *problem, true,
                        "was shown to be right only at " + describe(kt, *problem)});
    } else if (by_default.range) {
      faults.push_back({by_default.configuration, *problem, true,
                        "was shown to be right only " + checked_sizes_text(kt, *by_default.range),
                        by_default.range});
    }
  }
  return faults;
}

const LaterFailures::Faults& LaterFailures::faults_of(const storage::Task& task,
                                                      const Configuration& configuration) {
  const auto [entry, is_new] = faults_.try_emplace(params_json(kt_, configuration));
  if (!is_new) return entry->second;
  for (const auto& [other, record] : cache_.failures(task, entry->first)) {
    const std::optional<Evaluation> evaluation = evaluation_from(kt_, record);
    if (!evaluation) continue;
    if (is_fault(record)) {
      entry->second.by_problem.emplace(other.problem,
                                       std::pair(other, storage::checks_in(record.details)));
    }
    const bool timed_out = evaluation->outcome.status == Status::timeout &&
                           !evaluation->size_requirements &&
                           cache_.passes(other, record.params).empty();
    const auto problem = problem_from(kt_, other.problem);
    if (!problem || !(timed_out || standing_fault(cache_, kt_, other, record))) continue;
    entry->second.standing.push_back({*problem, data_set_of(record), data_digest_of(other),
                                      record.measured_at, reference_key_of(other),
                                      timed_out || is_for_checks(other),
                                      timed_out ? record.limit_s : std::nullopt});
  }
  return entry->second;
}

// For the very data on which it failed, a pass on other data is no excuse.
bool LaterFailures::has_own_fault(const storage::Task& task, const Verdict& verdict) {
  const auto [first, last] =
      faults_of(task, verdict.configuration).by_problem.equal_range(task.problem);
  return std::any_of(first, last, [&](const auto& fault) {
    const auto& [other, checks] = fault.second;
    return check_alike(other, task) && checks >= verdict.checks;
  });
}

// What served without a range gets one, if that keeps it from a size at which it fails.
std::vector<const Problem*> LaterFailures::wrong_at(const storage::Task& task, const Scope& scope,
                                                    const Verdict& verdict,
                                                    const Configuration& configuration,
                                                    std::optional<SizeRange>& range,
                                                    bool is_stored) {
  const Problem& tuned = *scope.problem;
  const Metric timing = configuration == verdict.configuration
                            ? verdict.timing
                            : verdict.by_default.timing.value_or(verdict.timing);
  std::vector<const Problem*> problems;
  for (const Failure& failure : faults_of(task, configuration).standing) {
    const Problem& problem = failure.problem;
    const auto is_later = [&] {
      return !is_stored ||
             cache_.verdict(task).value_or(storage::Verdict{}).decided_at >= failure.measured_at;
    };
    const auto replaces_its_data = [&](const Verdict::CheckedData& data) {
      return data.name == failure.data_set && data.digest != failure.data_digest && is_later();
    };
    const bool passed_there = std::ranges::count(verdict.verified_at, problem) != 0;
    // As is_overruled() has it, but a pass in a check leaves no measurement.
    if (failure.only_there && passed_there && !verdict.reference_key.empty() &&
        verdict.reference_key != failure.reference_key && is_later())
      continue;
    if (problem.fixed != tuned.fixed ||
        std::ranges::any_of(verdict.checked_data, replaces_its_data) ||
        (problem != tuned && !is_allowed(kt_, scope, problem, configuration)))
      continue;
    if (failure.limit_s &&
        (passed_there || !is_hang(*failure.limit_s, problem, tuned, timing.value)))
      continue;
    if (failure.only_there && !range) {
      range =
          verdict.range.value_or(SizeRange{SizeRange::Sizes(tuned.sizes.size()), {tuned.sizes}});
    }
    if (!failure.only_there || range->contains(problem.sizes)) problems.push_back(&problem);
  }
  return problems;
}

std::optional<Problem> LaterFailures::failure_of_winner(const storage::Task& task,
                                                        const Scope& scope,
                                                        const Verdict& verdict) {
  std::optional<SizeRange> range = verdict.range;
  const auto wrong = wrong_at(task, scope, verdict, verdict.configuration, range, false);
  return wrong.empty() ? std::nullopt : std::optional(*wrong.front());
}

bool LaterFailures::restrict_verdict(const storage::Task& task, const Scope& scope,
                                     Verdict& verdict) {
  const bool loosened = !std::ranges::includes(size_requirements(kt_), verdict.size_requirements);
  // Whether it still stands at the tuned size.
  const auto judge = [&](const Configuration& configuration, std::optional<SizeRange>& range,
                         bool& right_at_other_sizes) {
    const std::vector<const Problem*> wrong =
        wrong_at(task, scope, verdict, configuration, range, true);
    if (loosened || !wrong.empty()) right_at_other_sizes = false;
    return std::ranges::none_of(wrong, [&](const Problem* at) { return *at == *scope.problem; });
  };
  Verdict::Default& by_default = verdict.by_default;
  if (!judge(by_default.configuration, by_default.range, by_default.right_at_other_sizes))
    by_default.timing.reset();
  return judge(verdict.configuration, verdict.range, verdict.right_at_other_sizes) &&
         !has_own_fault(task, verdict);
}

}  // namespace tuner
