#include "tuner/results/later_failures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "storage/faults.hpp"
#include "tuner/language/key.hpp"
#include "tuner/language/problems.hpp"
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

// A timeout may only mean that the limit was short for the problem.
bool is_hang(const storage::Cache& cache, const storage::Task& task,
             const storage::Measurement& failure) {
  const double limit_s = failure.limit_s.value_or(0);
  const auto is_far_quicker = [&](const storage::Measurement& other) {
    return other.status == name_of(Status::ok) && 100 * other.time_us.value_or(0) < limit_s * 1e6;
  };
  return failure.status == name_of(Status::timeout) && limit_s >= 1 &&
         cache.passes(task, failure.params).empty() &&
         std::ranges::any_of(cache.measurements(task), is_far_quicker);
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
      const bool hangs = is_hang(cache, task, measurement);
      const auto evaluation =
          hangs ? evaluation_from(kt, measurement) : standing_fault(cache, kt, task, measurement);
      if (!evaluation) continue;
      faults.push_back({evaluation->configuration,
                        *problem,
                        false,
                        fmt::format("is {}: {}", measurement.status, measurement.message),
                        {},
                        hangs});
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
    const auto problem = problem_from(kt_, other.problem);
    if (problem && is_hang(cache_, other, record)) entry->second.hangs.push_back(*problem);
    if (!is_fault(record) || !evaluation_from(kt_, record)) continue;
    entry->second.by_problem.emplace(other.problem,
                                     std::pair(other, storage::checks_in(record.details)));
    if (!problem || !standing_fault(cache_, kt_, other, record)) continue;
    entry->second.standing.push_back(
        {*problem, data_set_of(record), data_digest_of(other), record.measured_at});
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

std::vector<const Problem*> LaterFailures::wrong_at(const storage::Task& task,
                                                    const Verdict& verdict,
                                                    const Configuration& configuration) {
  std::vector<const Problem*> problems;
  for (const Failure& failure : faults_of(task, configuration).standing) {
    const auto replaces_its_data = [&](const Verdict::CheckedData& data) {
      return data.name == failure.data_set && data.digest != failure.data_digest &&
             cache_.verdict(task).value_or(storage::Verdict{}).decided_at >= failure.measured_at;
    };
    if (std::ranges::none_of(verdict.checked_data, replaces_its_data))
      problems.push_back(&failure.problem);
  }
  return problems;
}

bool LaterFailures::restrict_verdict(const storage::Task& task, const Scope& scope,
                                     Verdict& verdict) {
  const Problem& problem = *scope.problem;
  const bool loosened = !std::ranges::includes(size_requirements(kt_), verdict.size_requirements);
  // Whether it still stands at the tuned size.
  const auto judge = [&](const Configuration& configuration, const std::optional<SizeRange>& range,
                         bool& right_at_other_sizes) {
    std::vector<const Problem*> wrong = wrong_at(task, verdict, configuration);
    // Beyond its range, it may well be that slow.
    for (const Problem& hang : faults_of(task, configuration).hangs) {
      if (range && range->contains(hang.sizes)) wrong.push_back(&hang);
    }
    const auto counts = [&](const Problem* other) {
      return other->fixed == problem.fixed && is_allowed(kt_, scope, *other, configuration);
    };
    if (loosened || std::ranges::any_of(wrong, counts)) right_at_other_sizes = false;
    return std::ranges::none_of(wrong, [&](const Problem* other) { return *other == problem; });
  };
  Verdict::Default& by_default = verdict.by_default;
  if (!judge(by_default.configuration, by_default.range ? by_default.range : verdict.range,
             by_default.right_at_other_sizes))
    by_default.timing.reset();
  return judge(verdict.configuration, verdict.range, verdict.right_at_other_sizes) &&
         !has_own_fault(task, verdict);
}

}  // namespace tuner
