#include "tuner/session/lookup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "storage/objective.hpp"
#include "tuner/embedded/nearest.hpp"
#include "tuner/session/coverage.hpp"
#include "tuner/session/doubts.hpp"
#include "tuner/session/param_space.hpp"
#include "tuner/session/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

double volume_of(const Problem& problem) {
  double product = 1;
  for (const std::int64_t size : problem.sizes) product *= std::max(static_cast<double>(size), 0.5);
  return product;
}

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

// Verdicts for time and for energy never answer together, nor do cold and warm ones, which come in
// that order.
void keep_one_method(std::vector<Verdicts::Entry>& entries, std::optional<Objective> objective) {
  const auto objective_of = [](const Verdicts::Entry& entry) {
    return is_for_energy(entry.task) ? Objective::energy : Objective::time;
  };
  const bool has_time = std::ranges::count(entries, Objective::time, objective_of) != 0;
  const Objective wanted = objective.value_or(has_time ? Objective::time : Objective::energy);
  std::erase_if(entries, [&](const auto& entry) { return objective_of(entry) != wanted; });
  if (entries.empty() || !is_cold(entries.front().task)) return;
  std::erase_if(entries, [](const auto& entry) { return !is_cold(entry.task); });
}

// A problem has a verdict for each set of arrays that it was tuned on.
void keep_latest(std::vector<Verdicts::Entry>& entries, const storage::Cache& cache) {
  const auto decided_at = [&](const Verdicts::Entry& entry) {
    return cache.verdict(entry.task).value_or(storage::Verdict{}).decided_at;
  };
  std::vector<Verdicts::Entry> kept;
  for (Verdicts::Entry& entry : entries) {
    const auto same = std::ranges::find(kept, entry.problem, &Verdicts::Entry::problem);
    if (same == kept.end()) {
      kept.push_back(std::move(entry));
    } else if (decided_at(entry) >= decided_at(*same)) {
      *same = std::move(entry);
    }
  }
  entries = std::move(kept);
}

// A default that one tuning found wrong beyond some range must not serve there through another,
// not even as its winner.
void share_default_ranges(std::vector<Verdicts::Entry>& entries) {
  for (const Verdicts::Entry& limited : entries) {
    const Verdict::Baseline& known = limited.verdict.baseline;
    if (!known.range) continue;
    for (Verdicts::Entry& entry : entries) {
      Verdict& verdict = entry.verdict;
      if (verdict.baseline.range || entry.problem.fixed != limited.problem.fixed ||
          verdict.baseline.configuration != known.configuration)
        continue;
      verdict.baseline.range = known.range;
      if (verdict.configuration == known.configuration) verdict.range = known.range;
    }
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

double distance_between(const Problem& one, const Problem& other) {
  return std::log(std::max(embedded::remoteness(one.sizes, other.sizes), 1.0));
}

Verdicts::Verdicts(const storage::Cache& cache, const Template& kt, const std::string& source_key,
                   const storage::Device& device, std::optional<bool> cold_l2, Reading reading,
                   std::optional<Objective> objective)
    : kt_(kt), device_(device_from(device)) {
  std::vector<Entry> stored;
  Doubts doubts(cache, kt);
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
    auto code = reading == Reading::code_too ? code_of(cache, task, record) : storage::Code{};
    if (!record) continue;
    Entry entry{std::move(task), std::move(*problem), verdict_from(kt, *record), std::move(code)};
    if (doubts.settle(entry.task, scope_of(entry), entry.verdict))
      stored.push_back(std::move(entry));
  }
  share_default_ranges(stored);
  for (const bool cold : {true, false}) {
    std::ranges::copy_if(stored, std::back_inserter(entries_), [&](const Entry& entry) {
      return cold_l2.value_or(cold) == cold && is_current(entry, cold);
    });
  }
  keep_one_method(entries_, objective);
  keep_latest(entries_, cache);
  if (!entries_.empty()) return;
  if (!has_tasks) throw_nothing_stored(cache, kt.name, device.name);
  const std::string_view reason =
      !has_own_tasks
          ? "are for other source: the template, a header or a data file has changed since"
      : stored.empty() ? "have no verdict: no variant was right, or the run did not finish"
                       : "are for other defaults, values, `require` lines, --l2 or --objective";
  throw NoResult(fmt::format("the results stored for {} on {} {}", kt.name, device.name, reason),
                 "tune it with `tuner run`");
}

Scope Verdicts::scope_of(const Entry& entry) const {
  return {.problem = &entry.problem,
          .device = facts_of(device_),
          .size_of = [&entry](std::size_t type) {
            return entry.verdict.interface.sized_types.at(type).bytes;
          }};
}

// Whether the template, which may have other lists and `require` lines by now, would still give it.
bool Verdicts::is_current(const Entry& entry, bool cold_l2) const {
  const Verdict& verdict = entry.verdict;
  if (verdict.in_template_lists && !in_template_lists(kt_, verdict.configuration)) return false;
  const Scope scope = scope_of(entry);
  try {
    return requirements_hold(kt_, scope, entry.problem, verdict.configuration) &&
           method_without_arrays(for_time(entry.task).method) ==
               method_json(kt_, cold_l2, default_configuration(kt_, scope));
  } catch (const InputError&) {
    return false;  // It no longer allows that size at all.
  }
}

std::vector<Problem> Verdicts::problems(const Overrides& overrides) const {
  return list_problems(kt_, overrides, scope_of(entries_.front()));
}

// In the order in which an exported header tests them.
Verdicts::Obstacle Verdicts::obstacle(const Choice& choice, const Problem& problem) const {
  const Verdict& verdict = choice.entry.verdict;
  const bool travels =
      choice.is_default ? verdict.baseline.right_at_other_sizes : verdict.right_at_other_sizes;
  const bool is_elsewhere = problem != choice.entry.problem;
  if (choice.is_default && !verdict.baseline.timing) return Obstacle::failed;
  if (is_elsewhere && !travels) return Obstacle::other_size;
  if (!requirements_hold(kt_, scope_of(choice.entry), problem, choice.configuration()))
    return Obstacle::requirement;
  const Instance instance{kt_, problem, choice.configuration()};
  try {
    if (undone_work(instance, choice.interface(), device_)) return Obstacle::idle;
  } catch (const Unlaunchable&) {
    return Obstacle::unlaunchable;
  }
  const std::optional<SizeRange>& range = choice.range();
  const bool is_covered = !is_elsewhere || !range || range->contains(problem.sizes) ||
                          is_empty_run(instance, choice.interface(), device_);
  return is_covered ? Obstacle::none : Obstacle::range;
}

// Of the nearest row that fails only for its range, or else of the nearest.
Verdicts::Miss Verdicts::nearest_miss(std::span<const Entry* const> rows, bool of_default,
                                      const Problem& problem) const {
  const auto distance = [&](std::size_t at) {
    return embedded::remoteness(rows[at]->problem.sizes, problem.sizes);
  };
  const auto obstacle_at = [&](std::size_t at) {
    try {
      return obstacle({*rows[at], of_default}, problem);
    } catch (const InputError&) {
      return Obstacle::unlaunchable;
    }
  };
  std::size_t found = embedded::nearest(
      0, rows.size(), distance, [&](std::size_t at) { return obstacle_at(at) == Obstacle::range; });
  if (found == rows.size())
    found = embedded::nearest(0, rows.size(), distance, [](std::size_t) { return true; });
  const Obstacle reason = obstacle_at(found);
  return {explain(reason, {*rows[found], of_default}, problem), reason == Obstacle::range};
}

std::string Verdicts::explain(Obstacle reason, const Choice& choice, const Problem& problem) const {
  const std::string tuned = describe(kt_, choice.entry.problem);
  const std::string verdict = tuned.empty() ? "the verdict" : "the verdict for " + tuned;
  const std::string subject = choice.is_default ? "the default" : verdict;
  const std::string wanted = describe(kt_, problem);
  switch (reason) {
    case Obstacle::none:
      return {};  // It applies, but the caller would not take it.
    case Obstacle::failed:
      return subject + " failed its checks";
    case Obstacle::other_size:
      return subject + " is not known to be right at other sizes";
    case Obstacle::requirement:
      return fmt::format("a `require` does not hold at {} for {}", wanted, subject);
    case Obstacle::unlaunchable:
      return fmt::format("{} cannot be launched at {}", subject, wanted);
    case Obstacle::idle:
      return fmt::format(
          "with {}, {}", subject,
          undone_work({kt_, problem, choice.configuration()}, choice.interface(), device_)
              .value_or(""));
    case Obstacle::range:
      break;
  }
  const std::string checked = checked_sizes_text(kt_, choice.range().value_or(SizeRange{}));
  if (choice.is_default) return "the default passed " + checked + ", but failed outside that range";
  return fmt::format("{} was checked only {}; {}", subject, checked, how_to_widen(kt_, problem));
}

std::vector<const Verdicts::Entry*> Verdicts::larger_first() const {
  std::vector<const Entry*> ordered;
  ordered.reserve(entries_.size());
  for (const Entry& entry : entries_) ordered.push_back(&entry);
  std::ranges::sort(ordered, [](const Entry* one, const Entry* other) {
    const double volume = volume_of(one->problem);
    const double other_volume = volume_of(other->problem);
    return std::tie(volume, one->problem.sizes, other->task.problem) >
           std::tie(other_volume, other->problem.sizes, one->task.problem);
  });
  return ordered;
}

Verdicts::Choice Verdicts::choose(const Problem& problem,
                                  const std::function<bool(const Choice&)>& allows) const {
  std::vector<const Entry*> rows = larger_first();
  std::erase_if(rows, [&](const Entry* entry) { return entry->problem.fixed != problem.fixed; });
  const std::string wanted = describe(kt_, problem);
  if (rows.empty()) {
    throw NoResult(
        fmt::format("nothing is stored for {} with {} on {}", kt_.name, wanted, device_.name),
        "`fixed` values are looked up exactly; tune it with `tuner run`");
  }
  const std::size_t count = rows.size();
  const auto choice_at = [&](std::size_t at) { return Choice{*rows[at % count], at >= count}; };
  const auto distance = [&](std::size_t at) {
    return embedded::remoteness(rows[at % count]->problem.sizes, problem.sizes);
  };
  std::exception_ptr first_error;  // An overflow, say, which other params may not have.
  const auto accept = [&](std::size_t at) {
    try {
      return (!allows || allows(choice_at(at))) &&
             obstacle(choice_at(at), problem) == Obstacle::none;
    } catch (const InputError&) {
      if (!first_error) first_error = std::current_exception();
      return false;
    }
  };
  const std::size_t found = embedded::choose(count, 2 * count, distance, accept);
  if (found < count) return choice_at(found);
  Miss miss = nearest_miss(rows, false, problem);
  if (found != 2 * count) return {*rows[found - count], true, std::move(miss)};
  if (first_error) std::rethrow_exception(first_error);
  std::vector<std::string> hints = {nearest_miss(rows, true, problem).text, miss.text,
                                    "`tuner run --size` tunes that size itself"};
  std::erase(hints, "");
  throw NoResult(fmt::format("no stored verdict of {} applies at {}, and neither does the default",
                             kt_.name, wanted),
                 join(hints, "; "));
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
