#include "tuner/results/stored_verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>
#include <utility>

#include "storage/objective.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/launch/table.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/results/later_failures.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// A run may replace the verdict between the two reads, and the code would then be another's.
storage::Code code_of(const storage::Cache& cache, const storage::Task& task,
                      std::optional<storage::Verdict>& verdict) {
  while (verdict) {
    std::optional<storage::Code> code = cache.code(task);
    const auto before = std::exchange(verdict, cache.verdict(task));
    if (before != verdict) continue;
    if (code && !code->image.empty()) return std::move(*code);
    throw NoResult(fmt::format("a stored verdict of {} lacks its code", task.template_name),
                   "tune it again with `tuner run --force`");
  }
  return {};
}

std::string listing(const std::vector<storage::Device>& devices) {
  std::vector<std::string> keys;
  keys.reserve(devices.size());
  for (const storage::Device& device : devices) keys.push_back("\"" + device.key + "\"");
  return join(keys, ", ");
}

[[noreturn]] void throw_nothing_stored(const storage::Cache& cache,
                                       const std::string& template_name,
                                       std::string_view device_name) {
  const std::vector<storage::Device> others = devices_with(cache, template_name);
  throw NoResult(fmt::format("nothing is stored for {} on {}", template_name, device_name),
                 others.empty() ? "tune it with `tuner run`"
                                : "--gpu can name one that has results: " + listing(others));
}

// Verdicts for two objectives never answer together, nor do cold and warm ones, which come in that
// order.
void keep_one_method(std::vector<StoredVerdict>& entries, std::optional<Objective> objective) {
  Objective first = Objective::sustained;
  for (const StoredVerdict& entry : entries) first = std::min(first, entry.verdict.objective);
  std::erase_if(entries, [&](const StoredVerdict& entry) {
    return entry.verdict.objective != objective.value_or(first);
  });
  if (entries.empty() || !is_cold(entries.front().task)) return;
  std::erase_if(entries, [](const auto& entry) { return !is_cold(entry.task); });
}

// A problem has a verdict for each set of arrays that it was tuned on.
void keep_latest(std::vector<StoredVerdict>& entries, const storage::Cache& cache,
                 const Template& kt) {
  const auto decided_at = [&](const StoredVerdict& entry) {
    return cache.verdict(entry.task).value_or(storage::Verdict{}).decided_at;
  };
  std::vector<StoredVerdict> kept;
  std::map<std::string, std::size_t> places;  // By problem.
  for (StoredVerdict& entry : entries) {
    const std::size_t place =
        entry.verdict.rule
            ? kept.size()
            : places.try_emplace(describe(kt, entry.problem), kept.size()).first->second;
    if (place == kept.size()) {
      kept.push_back(std::move(entry));
    } else if (decided_at(entry) >= decided_at(kept[place])) {
      kept[place] = std::move(entry);
    }
  }
  entries = std::move(kept);
}

// A merge can bring together rules that would have replaced each other.
void keep_latest_rules(std::vector<StoredVerdict>& entries) {
  std::vector<std::pair<std::vector<Literal>, std::shared_ptr<const Rule>>> rules;
  for (const StoredVerdict& entry : entries) {
    if (entry.verdict.rule) rules.emplace_back(entry.problem.fixed, entry.verdict.rule);
  }
  std::erase_if(entries, [&](const StoredVerdict& entry) {
    return entry.verdict.rule && std::ranges::any_of(rules, [&](const auto& other) {
             return other.first == entry.problem.fixed &&
                    other.second->replaces(*entry.verdict.rule);
           });
  });
}

// A default that one tuning found wrong beyond some range must not serve there through another,
// not even as its winner.
void share_default_ranges(std::vector<StoredVerdict>& entries, const Template& kt) {
  const auto name_of_default = [&](const StoredVerdict& entry) {
    std::string name = params_json(kt, entry.verdict.by_default.configuration);
    for (const Literal& value : entry.problem.fixed) name += "\n" + value.text;
    return name + "\n" + entry.verdict.reference_key;
  };
  std::map<std::string, SizeRange> ranges;
  for (const StoredVerdict& entry : entries) {
    if (const auto& range = entry.verdict.by_default.range)
      ranges.try_emplace(name_of_default(entry), *range);
  }
  if (ranges.empty()) return;
  for (StoredVerdict& entry : entries) {
    Verdict& verdict = entry.verdict;
    const auto known = ranges.find(name_of_default(entry));
    if (verdict.by_default.range || known == ranges.end()) continue;
    verdict.by_default.range = known->second;
    if (verdict.configuration == verdict.by_default.configuration) verdict.range = known->second;
  }
}

// Whether the template, which may have other lists and `require` lines by now, would still give it.
bool is_current(const Template& kt, const DeviceInfo& device, const StoredVerdict& entry,
                bool cold_l2) {
  const Verdict& verdict = entry.verdict;
  if (verdict.in_template_lists && !in_template_lists(kt, verdict.configuration)) return false;
  const Scope scope = entry.scope(device);
  try {
    return requirements_hold(kt, scope, entry.problem, verdict.configuration) &&
           method_without_arrays(for_time(entry.task).method) ==
               method_json(kt, cold_l2, default_configuration(kt, scope));
  } catch (const InputError&) {
    return false;  // It no longer allows that size at all.
  }
}

}  // namespace

std::vector<storage::Device> devices_with(const storage::Cache& cache,
                                          const std::string& template_name) {
  const std::vector<storage::Task> tasks = cache.tasks(template_name);
  std::vector<storage::Device> devices = cache.devices();
  std::erase_if(devices, [&](const storage::Device& device) {
    return std::ranges::count(tasks, device.key, &storage::Task::device_key) == 0;
  });
  return devices;
}

void add_variant(std::vector<StoredRule>& rules, const Problem& problem, const Verdict& verdict) {
  if (!verdict.rule) return;
  auto known = std::ranges::find_if(rules, [&](const StoredRule& each) {
    return each.rule->made_at == verdict.rule->made_at && each.fixed == problem.fixed &&
           each.serves.size() == verdict.rule->variants.size();
  });
  if (known == rules.end()) {
    known = rules.insert(
        known, {verdict.rule, problem.fixed, std::vector<bool>(verdict.rule->variants.size())});
  }
  known->serves[verdict.place_in_rule] = verdict.right_at_other_sizes;
}

double distance_between(const Problem& one, const Problem& other) {
  return std::log(launch::size_distance(one.sizes, other.sizes));
}

Scope StoredVerdict::scope(const DeviceInfo& device) const {
  return {.problem = &problem, .device = facts_of(device), .size_of = [this](std::size_t type) {
            return verdict.interface.sized_types.at(type).bytes;
          }};
}

std::vector<StoredVerdict> stored_verdicts(const storage::Cache& cache, const Template& kt,
                                           const std::string& source_key,
                                           const storage::Device& device,
                                           const VerdictFilter& filter) {
  const DeviceInfo info = device_from(device);
  std::vector<StoredVerdict> all;
  std::vector<StoredVerdict> stored;
  std::vector<StoredVerdict> current;
  LaterFailures later_failures(cache, kt);
  bool has_tasks = false;
  bool has_own_tasks = false;
  for (storage::Task& task : cache.tasks(kt.name)) {
    if (task.device_key != device.key) continue;
    has_tasks = true;
    if (task.source_key != source_key) continue;
    has_own_tasks = true;
    auto problem = problem_from(kt, task.problem);
    if (!problem) continue;
    auto record = cache.verdict(task);
    auto code = filter.with_code ? code_of(cache, task, record) : storage::Code{};
    if (!record) continue;
    all.push_back(
        {std::move(task), std::move(*problem), verdict_from(kt, *record), std::move(code)});
  }
  share_default_ranges(all, kt);
  for (StoredVerdict& entry : all) {
    if (later_failures.restrict_verdict(entry.task, entry.scope(info), entry.verdict))
      stored.push_back(std::move(entry));
  }
  for (const bool cold : {true, false}) {
    std::ranges::copy_if(stored, std::back_inserter(current), [&](const StoredVerdict& entry) {
      return filter.cold_l2.value_or(cold) == cold && is_current(kt, info, entry, cold);
    });
  }
  keep_one_method(current, filter.objective);
  keep_latest(current, cache, kt);
  keep_latest_rules(current);
  if (!current.empty()) return current;
  if (!has_tasks) throw_nothing_stored(cache, kt.name, device.name);
  const std::string_view reason =
      !has_own_tasks
          ? "are for other source: the template, a header or a data file has changed since"
      : stored.empty() ? "have no verdict: no variant was right, or the run did not finish"
                       : "are for other defaults, values, `require` lines, --l2 or --objective";
  throw NoResult(fmt::format("the results stored for {} on {} {}", kt.name, device.name, reason),
                 "tune it with `tuner run`");
}

storage::Device stored_device(const storage::Cache& cache, const std::string& template_name,
                              std::string_view name) {
  const std::vector<storage::Device> devices = devices_with(cache, template_name);
  const std::string wanted = lowercase(name);
  for (const bool whole : {true, false}) {
    std::vector<storage::Device> found;
    std::ranges::copy_if(devices, std::back_inserter(found), [&](const storage::Device& device) {
      const std::string key = lowercase(device.key);
      return whole ? lowercase(device.name) == wanted || key == wanted
                   : key.find(wanted) != std::string::npos;
    });
    if (found.size() == 1) return found.front();
    if (found.size() > 1) {
      throw InputError(fmt::format("'{}' could be any of {} devices", name, found.size()),
                       "name one of " + listing(found));
    }
  }
  throw_nothing_stored(cache, template_name, name);
}

}  // namespace tuner
