#include "tuner/report/studies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>
#include <set>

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

// What --size and --fixed choose, on one device.
class Choice {
 public:
  Choice(const Template& kt, const Overrides& overrides) : kt_(kt), overrides_(overrides) {}

  bool takes(const Problem& problem, const Scope& scope) {
    if (!has_sizes() && overrides_.fixed.empty()) return true;
    // The sizes of types can follow the `fixed` values.
    const auto [wanted, is_new] = wanted_.try_emplace(texts_of(problem.fixed));
    if (is_new) {
      for (const Problem& each : list_problems(kt_, overrides_, scope)) {
        if (overrides_.fixed.empty() || each.fixed == problem.fixed)
          wanted->second.insert(each.sizes);
      }
    }
    return has_sizes() ? wanted->second.contains(problem.sizes) : !wanted->second.empty();
  }

 private:
  static std::string texts_of(const std::vector<Literal>& values) {
    std::string text;
    for (const Literal& value : values) text += value.text + "\n";
    return text;
  }

  [[nodiscard]] bool has_sizes() const {
    return !overrides_.sizes.empty() || !overrides_.data.empty();
  }

  const Template& kt_;
  const Overrides& overrides_;
  std::map<std::string, std::set<std::vector<std::int64_t>>> wanted_;
};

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
    std::multimap<std::vector<std::int64_t>, const StoredVerdict*> by_sizes;
    for (const StoredVerdict& each : winners) by_sizes.emplace(each.problem.sizes, &each);
    const DeviceInfo device = device_from(record);
    Choice choice(kt_, selection.problems);
    std::vector<Study> studies;
    for (const storage::Task& task : tasks_) {
      const std::optional<Problem> problem = problem_from(kt_, task.problem);
      if (task.device_key != record.key || !problem) continue;
      Study study{device, *problem, cold_l2};
      for (auto [each, end] = by_sizes.equal_range(problem->sizes); each != end; ++each) {
        const StoredVerdict& winner = *each->second;
        if (winner.task == task || (!study.winner && winner.problem == *problem))
          study.winner = winner;
      }
      study.rule = rule_for(study, rules);
      if (!is_current(task, study) || !choice.takes(study.problem, scope_of(study))) continue;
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
