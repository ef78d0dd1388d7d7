#include "tuner/tune/rule/rule_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "storage/objective.hpp"
#include "tuner/language/key.hpp"
#include "tuner/results/records.hpp"
#include "tuner/results/stored_device.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

// The variants of the latest stored rule that `fits`, if all of them still serve.
std::vector<StoredVerdict> latest_whole_rule(const RuleJob& job,
                                             const std::function<bool(const Rule&)>& fits) try {
  std::vector<StoredVerdict> variants = stored_verdicts(
      job.cache, job.kt, job.task.source_key, record_in(job.cache, job.session.device()),
      {job.session.options().cold_l2, Objective::time});
  std::erase_if(variants, [&](const StoredVerdict& each) {
    return !each.verdict.rule || !fits(*each.verdict.rule) ||
           each.problem.fixed != job.scope.problem->fixed || !each.verdict.right_at_other_sizes ||
           each.verdict.checks < current_checks;
  });
  if (variants.empty()) return {};
  std::ranges::sort(variants, {}, [](const StoredVerdict& each) {
    return std::pair(-each.verdict.rule->made_at, each.verdict.place_in_rule);
  });
  const std::shared_ptr<const Rule> latest = variants.front().verdict.rule;
  std::erase_if(variants, [&](const StoredVerdict& each) {
    return each.verdict.rule->made_at != latest->made_at;
  });
  if (variants.size() != latest->variants.size()) variants.clear();
  return variants;
} catch (const NoResult&) {
  return {};
}

void remove_replaced(const RuleJob& job, const Rule& rule) {
  for (const storage::Task& task : job.cache.tasks(job.kt.name)) {
    if (task.source_key != job.task.source_key || task.device_key != job.task.device_key ||
        !objective_of(task).starts_with(storage::rule_objective) ||
        is_cold(task) != job.session.options().cold_l2)
      continue;
    const auto problem = problem_from(job.kt, task.problem);
    const auto record = job.cache.verdict(task);
    if (!problem || !record || problem->fixed != job.scope.problem->fixed) continue;
    const Verdict verdict = verdict_from(job.kt, *record);
    if (verdict.rule && rule.replaces(*verdict.rule)) job.cache.remove_verdict(task);
  }
}

}  // namespace

std::string rule_signature(const RuleJob& job, std::size_t most_variants) {
  if (job.budget_s || job.budget_configurations) return {};
  const TuneOptions& options = job.session.options();
  Hasher hasher;
  hasher.add(job.shapes.digest()).add(most_variants).add(options.seed);
  hasher.add(static_cast<int>(options.strategy)).add(job.session.toolchain()).add(current_checks);
  hasher.add(baseline_key(job.kt));
  for (const std::vector<Literal>& values : param_values(job.kt, options.overrides)) {
    for (const Literal& value : values) hasher.add(value.text);
    hasher.add(values.size());
  }
  for (const Macro& param : job.kt.params)
    hasher.add(param.values[param.default_index.value_or(0)].text);
  for (const Expression& requirement : job.kt.requirements) hasher.add(requirement.digest());
  return hasher.hex();
}

std::vector<StoredVerdict> standing_rule(const RuleJob& job, const std::string& signature) {
  if (signature.empty() || job.session.options().force) return {};
  return latest_whole_rule(job, [&](const Rule& rule) { return rule.signature == signature; });
}

std::vector<StoredVerdict> covering_rule(const RuleJob& job) {
  return latest_whole_rule(job, [&](const Rule& rule) { return rule.covers(job.shapes.bounds()); });
}

void store_rule(const RuleJob& job, const std::vector<StoredVerdict>& variants) {
  const Rule& rule = *variants.front().verdict.rule;
  const auto is_richer = [&](const Rule& other) {
    return rule.replaces(other) && other.shapes > 2 * rule.shapes;
  };
  if (const auto richer = latest_whole_rule(job, is_richer); !richer.empty()) {
    const Rule& other = *richer.front().verdict.rule;
    job.session.compile_cache().observer().on_notice(
        fmt::format("this replaces the rule for {}, which was chosen on {} shapes",
                    bounds_text(job.kt, other.bounds), other.shapes));
  }
  for (const auto& [task, problem, verdict, code] : variants) {
    std::vector<storage::Measurement> finalists;
    for (storage::Measurement& record : job.cache.measurements(task)) {
      const auto finalist = std::ranges::find(
          verdict.finalists, record.params,
          [&](const Measurement& each) { return params_json(job.kt, each.configuration); });
      if (finalist == verdict.finalists.end()) continue;
      record.final_us = (*finalist)[metric::time].value;
      finalists.push_back(std::move(record));
    }
    const std::string name =
        fmt::format("{}{}, variant {}", storage::rule_objective, bounds_text(job.kt, rule.bounds),
                    verdict.place_in_rule + 1);
    job.cache.put(for_objective(task, name), to_record(job.kt, verdict), code, finalists);
  }
  remove_replaced(job, rule);
}

}  // namespace tuner
