#include "tuner/tune/measurement_log.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "storage/faults.hpp"
#include "storage/objective.hpp"
#include "tuner/language/key.hpp"
#include "tuner/results/other_data.hpp"
#include "tuner/results/records.hpp"

namespace tuner {
namespace {

std::string index_key(const Configuration& configuration) {
  std::string key;
  for (const Literal& value : configuration) key.append(value.text).append("\n");
  return key;
}

double rank_time(const Evaluation& evaluation) {
  return evaluation.outcome.ok() ? *evaluation.search_us : std::numeric_limits<double>::infinity();
}

}  // namespace

MeasurementLog::MeasurementLog(const Job& job, const DeviceSession& session,
                               const ParamSpace& space, storage::Cache& cache, storage::Task task,
                               Profile& profile, bool is_revisit)
    : job_(job),
      session_(session),
      space_(space),
      cache_(cache),
      task_(std::move(task)),
      verdict_task_(for_objective(task_, name_of(session.options().objective))),
      profile_(profile) {
  load(is_revisit);
}

bool MeasurementLog::still_holds(const storage::Measurement& record) const {
  const bool of_compiler = record.status == name_of(Status::compile_error);
  const double limit_s = of_compiler ? session_.options().compile.timeout_s : session_.timeout_s();
  return record.toolchain == session_.toolchain() && record.limit_s.value_or(limit_s) >= limit_s;
}

bool MeasurementLog::is_outdated(const storage::Measurement& record,
                                 const Evaluation& evaluation) const {
  const bool passed = evaluation.outcome.ok();
  // Measuring it again puts the fault on record here too.
  if (passed && fault_of(evaluation) != nullptr) return true;
  return (passed || is_fault(record)) && storage::checks_in(record.details) < current_checks;
}

void MeasurementLog::note_fault(const Evaluation& fault) {
  faults_.insert_or_assign(index_key(fault.configuration), fault);
  // Equal launches at one size need not be equal at another.
  if (!fault.run_digest.empty() && !fault.size_requirements)
    faults_.try_emplace(fault.run_digest, fault);
}

const Evaluation* MeasurementLog::fault_of(const Evaluation& evaluation) const {
  auto found = faults_.find(index_key(evaluation.configuration));
  if (found == faults_.end() && evaluation.outcome.ok())
    found = faults_.find(evaluation.run_digest);
  return found == faults_.end() ? nullptr : &found->second;
}

// A fault counts under any toolchain: a race that another compiler hides is still there.
void MeasurementLog::load_faults(std::span<const storage::Measurement> records) {
  for (const storage::Measurement& record : records) {
    if (!is_fault(record) || storage::checks_in(record.details) < current_checks) continue;
    if (const auto fault = evaluation_from(job_.kt, record)) note_fault(*fault);
  }
}

void MeasurementLog::load(bool is_revisit) {
  for (const storage::Task& other : cache_.tasks(task_.template_name)) {
    if (other != task_ && check_alike(other, task_)) load_faults(cache_.measurements(other));
  }
  const std::vector<storage::Measurement> records = cache_.measurements(task_);
  load_faults(records);
  for (Evaluation& fault : faults_on_other_data(cache_, job_.kt, task_, job_.data_sets))
    other_data_faults_.try_emplace(index_key(fault.configuration), std::move(fault.outcome));
  if (session_.options().force && !is_revisit) return;
  std::vector<Evaluation> usable;
  std::vector<Evaluation> outdated;
  bool has_default = false;
  for (const storage::Measurement& record : records) {
    auto evaluation = evaluation_from(job_.kt, record);
    if (!evaluation) continue;
    const bool is_default = evaluation->configuration == job_.defaults;
    if (!is_default && !space_.point_of(evaluation->configuration)) continue;
    if (is_outdated(record, *evaluation)) {
      if (!is_default) outdated.push_back(std::move(*evaluation));
    } else if (still_holds(record)) {
      has_default = has_default || is_default;
      usable.push_back(std::move(*evaluation));
    }
  }
  std::ranges::stable_sort(outdated, {}, rank_time);
  for (Evaluation& each : outdated) outdated_.push_back(std::move(each.configuration));

  std::vector<std::size_t> kept(usable.size());
  std::iota(kept.begin(), kept.end(), 0);
  // Under a budget, the default has a place, and then the fastest.
  if (const auto budget = session_.options().budget_configurations; budget && !is_revisit) {
    std::ranges::stable_sort(kept, {}, [&](std::size_t index) {
      return usable[index].configuration == job_.defaults ? 0 : rank_time(usable[index]);
    });
    kept.resize(std::min<std::size_t>(kept.size(), *budget - (has_default ? 0 : 1)));
    std::ranges::sort(kept);
  }
  for (const std::size_t index : kept) remember(std::move(usable[index]));
  reused_ = evaluations_.size();
}

Evaluation& MeasurementLog::remember(Evaluation evaluation) {
  const std::string key = index_key(evaluation.configuration);
  if (const auto fault = other_data_faults_.find(key);
      fault != other_data_faults_.end() && evaluation.outcome.ok()) {
    evaluation.outcome = fault->second;
    evaluation.search_us = evaluation.final_us = std::nullopt;
  }
  Evaluation*& entry = index_[key];
  if (entry == nullptr) entry = &evaluations_.emplace_back();
  if (!entry->outcome.ok()) --failed_;
  *entry = std::move(evaluation);
  if (!entry->outcome.ok()) ++failed_;
  if (entry == best_) {
    best_ = &*std::ranges::min_element(evaluations_, {}, rank_time);
  } else if (best_ == nullptr || rank_time(*entry) < rank_time(*best_)) {
    best_ = entry;
  }
  if (!best_->outcome.ok()) best_ = nullptr;
  return *entry;
}

void MeasurementLog::store(const Evaluation& evaluation) {
  if (evaluation.outcome.blames_machine) {
    all_stored_ = false;
    return;
  }
  const Stopwatch stopwatch;
  const storage::Measurement record = to_record(job_.kt, evaluation, session_.toolchain());
  cache_.put(task_, {&record, 1});
  profile_.storing += stopwatch.seconds();
}

// A verdict goes first, so that a kill between the two serves nothing wrong.
void MeasurementLog::store_failure(const Evaluation& failed) {
  const storage::Measurement record = to_record(job_.kt, failed, session_.toolchain());
  if (!failed.outcome.blames_machine && is_fault(record)) {
    note_fault(failed);
    for (const std::string_view objective : objective_names)
      withdraw_if_won(for_objective(task_, objective), record.params);
  }
  store(failed);
}

void MeasurementLog::withdraw_if_won(const storage::Task& task, const std::string& params) {
  const auto verdict = cache_.verdict(task);
  if (verdict && verdict->params == params) cache_.remove_verdict(task);
}

const Evaluation& MeasurementLog::record(Evaluation evaluation) {
  if (job_.problem.data) evaluation.data_set = job_.problem.data->name();
  const Evaluation* fault = evaluation.outcome.ok() ? fault_of(evaluation) : nullptr;
  if (fault != nullptr) {
    evaluation.outcome = fault->outcome;
    evaluation.size_requirements = fault->size_requirements;
    evaluation.search_us = evaluation.final_us = std::nullopt;
  }
  if (evaluation.outcome.ok()) {
    store(evaluation);
  } else {
    store_failure(evaluation);
  }
  if (fault != nullptr) add_context(evaluation.outcome, "right this time, but not before");
  return remember(std::move(evaluation));
}

void MeasurementLog::record_failure(const Configuration& configuration, Outcome outcome,
                                    bool at_other_size) {
  const Evaluation* known = find(configuration);
  Evaluation failed = known != nullptr ? *known : Evaluation{.configuration = configuration};
  failed.outcome = std::move(outcome);
  if (job_.problem.data) failed.data_set = job_.problem.data->name();
  if (at_other_size) failed.size_requirements = size_requirements(job_.kt);
  failed.search_us = failed.final_us = std::nullopt;
  if (!failed.outcome.blames_machine)
    withdraw_if_won(verdict_task_, params_json(job_.kt, configuration));
  store_failure(failed);
  if (known == nullptr) return;
  remember(failed);
  if (failed.size_requirements || !faults_.contains(failed.run_digest)) return;
  // One that runs the same code in the same way must not get another throw of the dice.
  for (const Evaluation& duplicate : evaluations_) {
    if (!duplicate.outcome.ok() || duplicate.run_digest != failed.run_digest) continue;
    failed.configuration = duplicate.configuration;
    store_failure(failed);
    remember(failed);
  }
}

void MeasurementLog::record_failure_on(const Problem& other, const Configuration& configuration,
                                       const Outcome& outcome) {
  const Template& kt = job_.kt;
  const storage::Measurement record = to_record(
      kt, {.configuration = configuration, .outcome = outcome, .data_set = other.data->name()},
      session_.toolchain());
  if (!outcome.blames_machine) withdraw_if_won(verdict_task_, record.params);
  if (!outcome.blames_machine && is_fault(record)) {
    storage::Task task = task_;
    task.problem = problem_json(kt, other);
    task.method = method_json(kt, is_cold(task_), job_.defaults, other.data.get());
    cache_.put(task, {&record, 1});
  }
  other_data_faults_.insert_or_assign(index_key(configuration), outcome);
  if (const Evaluation* known = find(configuration)) remember(*known);
}

void MeasurementLog::record_failure_at(const Problem& other, const Configuration& configuration,
                                       const Outcome& outcome) {
  const storage::Measurement record = to_record(job_.kt,
                                                {.configuration = configuration,
                                                 .outcome = outcome,
                                                 .data_set = other.data ? other.data->name() : ""},
                                                session_.toolchain());
  if (outcome.blames_machine || !(is_fault(record) || outcome.status == Status::timeout)) return;
  storage::Task task = for_objective(task_, storage::checks_objective);
  task.problem = problem_json(job_.kt, other);
  cache_.put(task, {&record, 1});
}

std::vector<Problem> MeasurementLog::problems_with_failures() const {
  std::vector<Problem> problems;
  for (const storage::Task& task : cache_.tasks(task_.template_name)) {
    if (!is_for_checks(task) || task.source_key != task_.source_key ||
        task.device_key != task_.device_key)
      continue;
    const auto noted = problem_from(job_.kt, task.problem);
    if (noted && noted->fixed == job_.problem.fixed)
      problems.emplace_back(job_.problem).sizes = noted->sizes;
  }
  return problems;
}

void MeasurementLog::record(const Verdict& verdict, const storage::Code& code) {
  const Stopwatch stopwatch;
  std::vector<storage::Measurement> records;
  for (const Measurement& finalist : verdict.finalists) {
    const auto found = index_.find(index_key(finalist.configuration));
    if (found == index_.end() || !found->second->outcome.ok()) continue;
    found->second->final_us = finalist[metric::time].value;
    records.push_back(to_record(job_.kt, *found->second, session_.toolchain()));
  }
  cache_.put(verdict_task_, to_record(job_.kt, verdict), code, records);
  profile_.storing += stopwatch.seconds();
}

void MeasurementLog::withdraw_verdict() {
  for (const std::string_view objective : objective_names)
    cache_.remove_verdict(for_objective(task_, objective));
}

const Evaluation* MeasurementLog::find(const Configuration& configuration) const {
  const auto found = index_.find(index_key(configuration));
  return found == index_.end() ? nullptr : found->second;
}

std::vector<Evaluation> MeasurementLog::take_evaluations() {
  index_.clear();
  best_ = nullptr;
  return {std::make_move_iterator(evaluations_.begin()),
          std::make_move_iterator(evaluations_.end())};
}

std::optional<Verdict> MeasurementLog::standing_verdict() const {
  const auto record = cache_.verdict(verdict_task_);
  if (!record) return std::nullopt;
  Verdict verdict = verdict_from(job_.kt, *record);
  const Configuration& configuration = verdict.configuration;
  const bool offered = in_template_lists(job_.kt, configuration) || space_.point_of(configuration);
  if (!offered || faults_.contains(index_key(configuration)) ||
      other_data_faults_.contains(index_key(configuration)) ||
      !requirements_hold(job_.kt, job_.scope, job_.problem, configuration))
    return std::nullopt;
  return verdict;
}

}  // namespace tuner
