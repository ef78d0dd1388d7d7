#include "tuner/report/studies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "storage/objective.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/results/records.hpp"
#include "tuner/results/sharing/private_folders.hpp"

namespace tuner::report {
namespace {

std::optional<StoredRule> rule_for(const Study& study, const std::vector<StoredRule>& rules) {
  for (const StoredRule& each : rules) {
    const Rule* own = study.winner ? study.winner->verdict.rule.get() : nullptr;
    const bool is_it = study.winner ? own != nullptr && own->made_at == each.rule->made_at
                                    : holds(each.rule->bounds, study.problem.sizes);
    if (is_it && each.fixed == study.problem.fixed) return each;
  }
  return std::nullopt;
}

class StudyFinder {
 public:
  StudyFinder(const storage::Cache& cache, const Template& kt, const std::string& source_key)
      : cache_(cache), kt_(kt), source_key_(source_key), tasks_(cache.tasks(kt.name)) {
    std::erase_if(tasks_, [&](const storage::Task& task) { return task.source_key != source_key; });
    // The messages name the files as the run did.
    for (const storage::Source& source : cache.sources(kt.name)) {
      if (source.key == source_key) folders_.add(source);
    }
  }

  [[nodiscard]] bool has_tasks() const { return !tasks_.empty(); }

  [[nodiscard]] std::vector<Study> on(const storage::Device& record, bool cold_l2,
                                      const Selection& selection) const {
    const std::vector<StoredVerdict> winners = winners_on(record, cold_l2, selection.objective);
    std::vector<StoredRule> rules;
    for (const StoredVerdict& each : winners) add_variant(rules, each.problem, each.verdict);
    std::vector<Study> studies;
    for (const storage::Task& task : tasks_) {
      const std::optional<Problem> problem = problem_from(kt_, task.problem);
      if (task.device_key != record.key || !problem) continue;
      Study study{device_from(record), *problem, cold_l2};
      auto winner = std::ranges::find(winners, task, &StoredVerdict::task);
      if (winner == winners.end())
        winner = std::ranges::find(winners, *problem, &StoredVerdict::problem);
      if (winner != winners.end()) study.winner = *winner;
      study.rule = rule_for(study, rules);
      if (!is_current(task, study) || !is_chosen(study, selection.problems)) continue;
      load(task, study);
      hide_folders(study);
      if (!study.evaluations.empty()) studies.push_back(std::move(study));
    }
    std::ranges::stable_sort(studies, {}, [](const Study& study) { return study.problem.sizes; });
    return studies;
  }

 private:
  [[nodiscard]] std::vector<StoredVerdict> winners_on(const storage::Device& record, bool cold_l2,
                                                      std::optional<Objective> objective) const {
    try {
      return stored_verdicts(cache_, kt_, source_key_, record, {cold_l2, objective});
    } catch (const NoResult&) {
      return {};  // Failures and unfinished searches are worth a report too.
    }
  }

  // Only a verdict knows the sizes of the source's own types.
  static Scope scope_of(const Study& study) {
    return {.problem = &study.problem,
            .device = facts_of(study.device),
            .size_of = [&study](std::size_t type) {
              if (!study.winner) throw NoResult("the size of a type is not stored");
              return study.winner->verdict.interface.sized_types.at(type).bytes;
            }};
  }

  // Whether it was timed in the study's way, and checked against today's defaults.
  [[nodiscard]] bool is_current(const storage::Task& task, const Study& study) const {
    if (study.winner) return study.winner->task == task;
    if (!is_for_time(task)) return false;
    try {
      return task.method ==
             method_json(kt_, study.cold_l2, default_configuration(kt_, scope_of(study)));
    } catch (const Error&) {
      return is_cold(task) == study.cold_l2;
    }
  }

  [[nodiscard]] bool is_chosen(const Study& study, const Overrides& overrides) const {
    const bool has_sizes = !overrides.sizes.empty() || !overrides.data.empty();
    if (!has_sizes && overrides.fixed.empty()) return true;
    return std::ranges::any_of(
        list_problems(kt_, overrides, scope_of(study)), [&](const Problem& wanted) {
          return (!has_sizes || wanted.sizes == study.problem.sizes) &&
                 (overrides.fixed.empty() || wanted.fixed == study.problem.fixed);
        });
  }

  // The task of another objective has only its finalists. The search is shared with time.
  [[nodiscard]] std::vector<storage::Measurement> records_of(const storage::Task& task) const {
    std::vector<storage::Measurement> records = cache_.measurements(for_time(task));
    if (is_for_time(task)) return records;
    for (storage::Measurement& finalist : cache_.measurements(task)) {
      const auto same = std::ranges::find(records, finalist.params, &storage::Measurement::params);
      if (same == records.end()) {
        records.push_back(std::move(finalist));
      } else if (same->status == finalist.status) {
        *same = std::move(finalist);
      }
    }
    return records;
  }

  void hide_folders(Study& study) const {
    for (Evaluation& evaluation : study.evaluations)
      evaluation.outcome.message = folders_.hidden_in(evaluation.outcome.message);
    if (study.rule) {
      const auto rule = std::make_shared<Rule>(*study.rule->rule);
      for (std::string& warning : rule->warnings) warning = folders_.hidden_in(warning);
      study.rule->rule = rule;
      if (study.winner) study.winner->verdict.rule = rule;
    }
    if (!study.winner) return;
    for (std::string& warning : study.winner->verdict.warnings)
      warning = folders_.hidden_in(warning);
  }

  void load(const storage::Task& task, Study& study) const {
    constexpr std::size_t most_sorted_by_chance = 8;
    const std::vector<storage::Measurement> records = records_of(task);
    study.order_is_lost = records.size() > most_sorted_by_chance &&
                          std::ranges::is_sorted(records, {}, &storage::Measurement::params);
    for (const storage::Measurement& record : records) {
      std::optional<Evaluation> evaluation = evaluation_from(kt_, record);
      if (!evaluation) continue;
      study.evaluations.push_back(std::move(*evaluation));
      study.measured_at.push_back(record.measured_at);
    }
  }

  const storage::Cache& cache_;
  const Template& kt_;
  const std::string& source_key_;
  std::vector<storage::Task> tasks_;
  PrivateFolders folders_;
};

}  // namespace

std::vector<Study> find_studies(const storage::Cache& cache, const Template& kt,
                                const std::string& source_key, const Selection& selection) {
  const StudyFinder finder(cache, kt, source_key);
  const std::vector<storage::Device> devices = devices_with(cache, kt.name);
  std::vector<Study> studies;
  for (const storage::Device& device : devices) {
    if (selection.device && selection.device->key != device.key) continue;
    for (const bool cold_l2 : {true, false}) {
      if (selection.cold_l2.value_or(cold_l2) != cold_l2) continue;
      std::ranges::move(finder.on(device, cold_l2, selection), back_inserter(studies));
    }
  }
  std::ranges::stable_partition(studies, [](const Study& study) { return !study.device.is_cpu(); });
  if (!studies.empty()) return studies;

  constexpr std::string_view tune_it = "tune it with `tuner run`";
  if (devices.empty()) throw NoResult(fmt::format("nothing is stored for {}", kt.name), tune_it);
  if (!finder.has_tasks()) {
    throw NoResult(fmt::format("the results stored for {} are for other source: the template, a "
                               "header or a data file has changed since",
                               kt.name),
                   tune_it);
  }
  throw NoResult(
      fmt::format("the results stored for {} are for other devices, sizes, defaults or --l2",
                  kt.name),
      "`tuner cache list` shows what there is");
}

std::string describe(const Template& kt, const Study& study) {
  const std::string sizes = tuner::describe(kt, study.problem);
  return fmt::format("{}{}{}{}", sizes, sizes.empty() ? "" : " on ", study.device.name,
                     study.cold_l2 ? "" : ", warm L2");
}

std::optional<double> right_time_us(const Evaluation& evaluation) {
  return evaluation.outcome.ok() ? evaluation.time_us() : std::nullopt;
}

bool has_resources(const Study& study, const Evaluation& evaluation) {
  return !study.device.is_cpu() && evaluation.resources.registers > 0;
}

std::string timestamp(std::int64_t seconds) {
  const std::time_t moment = seconds;
  std::tm parts{};
  ::gmtime_r(&moment, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace tuner::report
