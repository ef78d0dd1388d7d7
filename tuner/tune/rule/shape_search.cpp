#include "tuner/tune/rule/shape_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "storage/faults.hpp"
#include "tuner/language/arrays/given_reference.hpp"
#include "tuner/results/later_failures.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

Scope scope_at(Scope scope, const Problem& problem) {
  scope.problem = &problem;
  return scope;
}

storage::Task task_of(const RuleJob& rule, const Job& job) {
  storage::Task task = rule.task;
  task.problem = problem_json(job.kt, job.problem);
  task.method =
      method_json(job.kt, rule.session.options().cold_l2, job.defaults, job.problem.data.get());
  return task;
}

}  // namespace

ShapeSet::Test RuleJob::where_allowed(const Configuration& configuration) const {
  return [this, configuration](const Problem& problem) {
    return is_allowed(kt, scope, problem, configuration);
  };
}

ShapeJob::ShapeJob(const RuleJob& rule, Problem shape, Profile& profile, bool is_revisit)
    : problem(std::move(shape)),
      scope(scope_at(rule.scope, problem)),
      defaults(default_configuration(rule.kt, scope)),
      space(rule.kt, scope, param_values(rule.kt, rule.session.options().overrides)),
      job{rule.kt, problem, scope, defaults},
      measurements(job, rule.session, space, rule.cache, task_of(rule, job), profile, is_revisit) {}

void ShapeSearch::take_known_faults() {
  const auto known = [this] {
    std::vector<KnownFault> faults = known_faults(job_.cache, job_.kt, job_.task.source_key,
                                                  job_.task.device_key, job_.scope.problem->fixed);
    std::erase_if(faults, [this](const KnownFault& fault) {
      return fault.only_elsewhere || !job_.where_allowed(fault.configuration)(fault.problem) ||
             (fault.only_there && !holds(job_.shapes.bounds(), fault.problem.sizes));
    });
    return faults;
  };
  // The mistake may have been another reference's, and then a pass under this one clears it.
  std::map<std::vector<std::int64_t>, std::vector<std::size_t>> doubted;
  std::vector<KnownFault> faults = known();
  for (const KnownFault& fault : faults) {
    if (job_.kt.given_reference && fault.reference_key != job_.kt.given_reference->key)
      doubted[fault.problem.sizes].push_back(table_.column_of(fault.configuration));
  }
  for (const auto& [sizes, columns] : doubted) {
    TimeTable::Row row{{*job_.scope.problem}};
    row.shape.problem.sizes = sizes;
    try {
      search(row, columns, 0, beyond_budget);
    } catch (const InputError&) {
      continue;  // This reference has no results there, so the fault stands.
    }
  }
  if (!doubted.empty()) faults = known();
  for (const KnownFault& fault : faults) ban(fault.configuration, fault.problem, fault.text);
}

std::unique_ptr<ShapeJob> ShapeSearch::open(const Problem& problem) {
  auto shape = std::make_unique<ShapeJob>(job_, problem, profile_, true);
  shape->evaluator.emplace(shape->job, job_.session, profile_);
  return shape;
}

bool ShapeSearch::has_spent(double share) const {
  return (job_.budget_s && stopwatch_.seconds() >= share * *job_.budget_s) ||
         (job_.budget_configurations && measured_ + 1 > share * *job_.budget_configurations);
}

SearchPlan ShapeSearch::plan_for(const ShapeJob& shape, const std::vector<std::size_t>& columns,
                                 std::optional<std::size_t> tries, double share) const {
  SearchPlan plan{job_.session.options().strategy};
  for (const std::size_t column : columns) {
    const Configuration& configuration = table_.configuration(column);
    if (!table_.is_banned(column) && configuration != shape.defaults &&
        shape.measurements.find(configuration) == nullptr && shape.space.point_of(configuration) &&
        std::ranges::count(plan.first, configuration) == 0)
      plan.first.push_back(configuration);
  }
  const std::size_t known = shape.measurements.evaluations().size();
  if (tries) {
    // What an earlier run tried here counts.
    const std::size_t needed =
        plan.first.size() + (shape.measurements.find(shape.defaults) == nullptr ? 1 : 0);
    plan.budget_configurations =
        std::max(known + needed, *tries == 0 ? 0 : columns.size() + *tries);
    if (plan.strategy == search::Kind::automatic &&
        *plan.budget_configurations >= shape.space.space().size().value)
      plan.strategy = search::Kind::exhaustive;
  }
  if (job_.budget_configurations) {
    const double left = std::max((share * *job_.budget_configurations) - measured_, 1.0);
    plan.budget_configurations = std::min(plan.budget_configurations.value_or(UINT64_MAX),
                                          known + static_cast<std::uint64_t>(left));
  }
  if (job_.budget_s) plan.budget_s = (share * *job_.budget_s) - stopwatch_.seconds();
  return plan;
}

std::unique_ptr<ShapeJob> ShapeSearch::search(TimeTable::Row& row,
                                              const std::vector<std::size_t>& columns,
                                              std::optional<std::size_t> tries, double share) {
  const Problem& problem = row.shape.problem;
  const bool is_revisit = !visited_.insert(problem.sizes).second;
  job_.session.compile_cache().count_shapes(visited_.size());
  auto shape = std::make_unique<ShapeJob>(job_, problem, profile_, is_revisit);
  try {
    search_on(*shape, row, columns, tries, share);
  } catch (const Unavailable& error) {
    if (visited_.size() == 1) throw;
    too_large_.push_back(describe(job_.kt, problem) + ": " + error.message());
    return nullptr;
  }
  if (!is_revisit) reused_ += shape->measurements.reused();
  return shape;
}

void ShapeSearch::search_on(ShapeJob& shape, TimeTable::Row& row,
                            const std::vector<std::size_t>& columns,
                            std::optional<std::size_t> tries, double share) {
  const std::size_t known = shape.measurements.evaluations().size();
  run(shape, plan_for(shape, columns, tries, share));
  measured_ += shape.measurements.evaluations().size() - known;
  take_results(shape, row);
  for (const std::size_t column : columns) {
    if (!shape.space.point_of(table_.configuration(column)))
      row.times.try_emplace(column, TimeTable::never);
  }
}

void ShapeSearch::measure_again(TimeTable::Row& row, const std::vector<std::size_t>& columns) {
  ShapeJob shape(job_, row.shape.problem, profile_, true);
  SearchPlan plan{.budget_configurations = 0};
  for (const std::size_t column : columns) {
    const Evaluation* known = shape.measurements.find(table_.configuration(column));
    if (known != nullptr && known->outcome.ok()) plan.first.push_back(known->configuration);
  }
  if (shape.measurements.find(shape.defaults) == nullptr ||
      measured_ + plan.first.size() > job_.budget_configurations.value_or(UINT64_MAX))
    return;
  measured_ += plan.first.size();
  run(shape, std::move(plan));
  take_results(shape, row);
}

void ShapeSearch::run(ShapeJob& shape, SearchPlan plan) {
  const double prepared_before = profile_.preparing;
  const Stopwatch stopwatch;
  SearchLoop(shape.job, job_.session, shape.space, shape.measurements, shape.evaluator, profile_,
             std::move(plan))
      .run();
  profile_.searching += stopwatch.seconds() - (profile_.preparing - prepared_before);
}

void ShapeSearch::take_results(const ShapeJob& shape, TimeTable::Row& row) {
  row.default_column = table_.column_of(shape.defaults);
  for (const Evaluation& each : shape.measurements.evaluations()) {
    row.times[table_.column_of(each.configuration)] =
        each.outcome.ok() ? std::max(*each.search_us, 1e-3) : TimeTable::never;
    // A launcher can tell where a variant cannot launch, but not where it hangs.
    if (!each.outcome.ok() && !each.outcome.blames_machine &&
        (each.outcome.status == Status::timeout || storage::is_fault(to_record(job_.kt, each, ""))))
      ban(each.configuration, shape.problem, each.outcome);
  }
}

void ShapeSearch::ban(const Configuration& configuration, const Problem& problem,
                      const Outcome& outcome) {
  ban(configuration, problem, fmt::format("is {}: {}", name_of(outcome.status), outcome.message));
}

void ShapeSearch::ban(const Configuration& configuration, const Problem& problem,
                      const std::string& fault) {
  if (!table_.ban(table_.column_of(configuration))) return;
  // The check of a winner names the size at which it failed.
  const std::string place = contains(fault, ": at ") ? "" : " at " + describe(job_.kt, problem);
  faults_.push_back(fmt::format("{}, which{} {}", describe(job_.kt, configuration), place, fault));
}

std::vector<std::string> ShapeSearch::warnings() const {
  std::vector<std::string> texts;
  const auto add = [&](const std::vector<std::string>& cases, const char* noun, const char* what) {
    if (cases.empty()) return;
    texts.push_back(fmt::format("{} {}{} {}", count_of(std::ssize(cases), noun), what,
                                cases.size() == 1 ? ":" : ", such as",
                                cases.front().substr(0, cases.front().find('\n'))));
  };
  add(faults_, "configuration", "left out for a fault");
  add(too_large_, "shape", "could not be measured");
  add(unserved_, "new shape", "met the `require` lines of no variant");
  return texts;
}

}  // namespace tuner
