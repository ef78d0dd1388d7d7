#include "tuner/session/ledger.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "tuner/language/key.hpp"
#include "tuner/session/records.hpp"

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

Ledger::Ledger(const Job& job, const Lab& lab, const ParamSpace& space, storage::Cache& cache,
               storage::Task task, Profile& profile)
    : job_(job),
      lab_(lab),
      space_(space),
      cache_(cache),
      task_(std::move(task)),
      profile_(profile) {
  if (!lab.options().force) load();
}

bool Ledger::still_holds(const storage::Measurement& record) const {
  const bool of_compiler = record.status == name_of(Status::compile_error);
  const double limit_s = of_compiler ? lab_.options().compile.timeout_s : lab_.timeout_s();
  return record.toolchain == lab_.toolchain() && record.limit_s.value_or(limit_s) >= limit_s;
}

void Ledger::load() {
  std::vector<Evaluation> usable;
  bool has_default = false;
  for (const storage::Measurement& record : cache_.measurements(task_)) {
    auto evaluation = still_holds(record) ? evaluation_from(job_.kt, record) : std::nullopt;
    if (!evaluation) continue;
    const bool is_default = evaluation->configuration == job_.defaults;
    has_default = has_default || is_default;
    if (is_default || space_.point_of(evaluation->configuration))
      usable.push_back(std::move(*evaluation));
  }
  std::vector<std::size_t> kept(usable.size());
  std::iota(kept.begin(), kept.end(), 0);
  // Under a budget, the default has a place, and then the fastest.
  if (const auto budget = lab_.options().budget_configurations) {
    std::ranges::stable_sort(kept, {}, [&](std::size_t index) {
      return usable[index].configuration == job_.defaults ? 0 : rank_time(usable[index]);
    });
    kept.resize(std::min<std::size_t>(kept.size(), *budget - (has_default ? 0 : 1)));
    std::ranges::sort(kept);
  }
  for (const std::size_t index : kept) remember(std::move(usable[index]));
  reused_ = evaluations_.size();
}

Evaluation& Ledger::remember(Evaluation evaluation) {
  Evaluation*& entry = index_[index_key(evaluation.configuration)];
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

void Ledger::store(const Evaluation& evaluation) {
  if (evaluation.outcome.blames_machine) {
    all_stored_ = false;
    return;
  }
  const Stopwatch stopwatch;
  const storage::Measurement record = to_record(job_.kt, evaluation, lab_.toolchain());
  cache_.put(task_, {&record, 1});
  profile_.storing += stopwatch.seconds();
}

const Evaluation& Ledger::record(Evaluation evaluation) {
  store(evaluation);
  return remember(std::move(evaluation));
}

void Ledger::record_failure(const Configuration& configuration, Outcome outcome,
                            bool at_other_size) {
  const Evaluation* known = find(configuration);
  Evaluation failed = known != nullptr ? *known : Evaluation{.configuration = configuration};
  failed.outcome = std::move(outcome);
  if (at_other_size) failed.size_requirements = size_requirements(job_.kt);
  failed.search_us = failed.final_us = std::nullopt;
  // A verdict goes before its measurement does, so that a kill between the two serves nothing
  // wrong.
  const auto verdict = cache_.verdict(task_);
  if (verdict && verdict->params == params_json(job_.kt, configuration) &&
      !failed.outcome.blames_machine) {
    cache_.remove_verdict(task_);
  }
  store(failed);
  if (known != nullptr) remember(std::move(failed));
}

void Ledger::record(const Verdict& verdict, const storage::Code& code) {
  const Stopwatch stopwatch;
  std::vector<storage::Measurement> records;
  for (const Verdict::Finalist& finalist : verdict.finalists) {
    const auto found = index_.find(index_key(finalist.configuration));
    if (found == index_.end()) continue;
    found->second->final_us = finalist.timing.time_us;
    records.push_back(to_record(job_.kt, *found->second, lab_.toolchain()));
  }
  cache_.put(task_, to_record(job_.kt, verdict), code, records);
  profile_.storing += stopwatch.seconds();
}

void Ledger::withdraw_verdict() { cache_.remove_verdict(task_); }

const Evaluation* Ledger::find(const Configuration& configuration) const {
  const auto found = index_.find(index_key(configuration));
  return found == index_.end() ? nullptr : found->second;
}

std::vector<Evaluation> Ledger::take_evaluations() {
  index_.clear();
  best_ = nullptr;
  return {std::make_move_iterator(evaluations_.begin()),
          std::make_move_iterator(evaluations_.end())};
}

std::optional<Verdict> Ledger::standing_verdict() const {
  const auto record = cache_.verdict(task_);
  if (!record) return std::nullopt;
  Verdict verdict = verdict_from(job_.kt, *record);
  const Configuration& configuration = verdict.configuration;
  const bool offered = in_template_lists(job_.kt, configuration) || space_.point_of(configuration);
  if (!offered || !requirements_hold(job_.kt, job_.scope, job_.problem, configuration))
    return std::nullopt;
  return verdict;
}

}  // namespace tuner
