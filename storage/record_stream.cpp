#include "storage/record_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "storage/cache_file.hpp"
#include "storage/dump.hpp"
#include "storage/objective.hpp"
#include "storage/tables.hpp"

namespace tuner::storage {
namespace {

using SourceIdentity = std::pair<std::string, std::string>;  // Name and key.

struct Selection {
  std::set<std::string> devices;
  std::set<SourceIdentity> sources;
  std::vector<std::pair<TaskId, Task>> tasks;
};

// A failure at one size limits the verdicts of the others, so it travels with them.
bool is_failure(const Measurement& measurement) { return measurement.status != "ok"; }

bool is_decided(Connection& db, TaskId id) {
  return read_verdict(db, id) || read_void_until(db, id) != 0;
}

// Their measurements are in the task for time.
std::set<std::string> other_winners(Connection& db, const Task& task) {
  std::set<std::string> winners;
  for (const char* objective : {"energy", "sustained"}) {
    const std::optional<TaskId> id = find_task(db, for_objective(task, objective));
    if (const auto verdict = id ? read_verdict(db, *id) : std::nullopt)
      winners.insert(verdict->params);
  }
  return winners;
}

Selection select(Connection& db, const DumpFilter& filter) {
  Selection selection;
  std::set<std::string> names;
  Rows rows = db.query("SELECT template, key, " + source_is_superseded + " FROM sources");
  SourceIdentity source;
  for (bool superseded = false; rows.next(source.first, source.second, superseded);) {
    const auto& wanted = filter.template_names;
    if (!wanted.empty() && std::ranges::count(wanted, source.first) == 0) continue;
    if (filter.takes && !filter.takes(source.first, source.second)) continue;
    names.insert(source.first);
    // The latest version stays even with no verdict, or an earlier one would pass for it.
    if (!filter.verdicts_only || !superseded) selection.sources.insert(source);
  }
  for (const std::string& name : names) {
    std::vector<std::pair<TaskId, Task>> tasks;
    for (Task& task : read_tasks(db, name)) {
      if (filter.takes && !filter.takes(name, task.source_key)) continue;
      const TaskId id = find_task(db, task).value_or(0);
      if (is_decided(db, id)) selection.sources.emplace(name, task.source_key);
      tasks.emplace_back(id, std::move(task));
    }
    for (auto& [id, task] : tasks) {
      if (!selection.sources.contains({name, task.source_key})) continue;
      if (filter.verdicts_only && !is_decided(db, id) && other_winners(db, task).empty() &&
          std::ranges::none_of(read_measurements(db, id), is_failure)) {
        continue;
      }
      selection.devices.insert(task.device_key);
      selection.tasks.emplace_back(id, std::move(task));
    }
  }
  return selection;
}

// Of the configurations that failed in any task of a source and device. Such tasks come in a row.
class FailedParams {
 public:
  const std::set<std::string>& around(Connection& db, const Task& task) {
    const Group group{task.template_name, task.source_key, task.device_key};
    if (group_ == group) return failed_;
    group_ = group;
    failed_.clear();
    Rows rows = db.query(
        "SELECT params FROM tasks CROSS JOIN measurements ON task = id"
        " WHERE (template, source, device) = (?, ?, ?) AND status != 'ok'",
        task.template_name, task.source_key, task.device_key);
    for (std::string params; rows.next(params);) failed_.insert(params);
    return failed_;
  }

 private:
  using Group = std::array<std::string, 3>;

  std::optional<Group> group_;
  std::set<std::string> failed_;
};

TaskResults read_results(Connection& db, TaskId id, const Task& task) {
  TaskResults results{.task = task,
                      .void_until = read_void_until(db, id),
                      .verdict = read_verdict(db, id),
                      .code = read_code(db, id).value_or(Code{})};
  results.measurements = read_measurements(db, id);
  return results;
}

// Where a failed configuration passed matters too, since that may overrule the failure.
void keep_winners_and_failed(TaskResults& results, const std::set<std::string>& other_winners,
                             const std::set<std::string>& failed) {
  std::erase_if(results.measurements, [&](const Measurement& each) {
    const bool is_winner = results.verdict && results.verdict->params == each.params;
    return !is_winner && !other_winners.contains(each.params) && !failed.contains(each.params);
  });
}

}  // namespace

void send_records(Connection& db, const DumpFilter& filter, Receiver& receiver) {
  const Transaction snapshot(db, Transaction::Kind::read);
  const Selection selection = select(db, filter);
  const bool everything = filter.template_names.empty() && !filter.takes && !filter.verdicts_only;
  for (const Device& device : read_devices(db)) {
    if (everything || selection.devices.contains(device.key)) receiver.receive(device);
  }
  for (const auto& [name, key] : selection.sources) {
    std::optional<Source> source = read_source(db, name, key);
    if (!source) continue;
    if (filter.edit_source) filter.edit_source(*source);
    receiver.receive(*source);
  }
  FailedParams failed;
  for (const auto& [id, task] : selection.tasks) {
    TaskResults results = read_results(db, id, task);
    if (filter.verdicts_only) {
      keep_winners_and_failed(results, other_winners(db, task), failed.around(db, task));
    } else {
      results.finished_searches = read_finished_searches(db, id);
    }
    if (filter.edit_results) filter.edit_results(results);
    receiver.receive(results);
  }
}

void send_file(const std::filesystem::path& path, Receiver& receiver) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  const auto refusal = [&](std::string_view why) {
    return CacheError(fmt::format("cannot read '{}': {}", path.string(), why),
                      "name a cache file, or a dump that 'tuner cache dump' wrote");
  };
  if (error) throw refusal(error.message());
  if (std::filesystem::is_fifo(status)) return read_dump(path, receiver);
  const CacheFile file(path);
  // More likely a copy or a redirection that failed than a cache that is meant to be empty.
  if (file.kind() == CacheFile::Kind::empty) throw refusal("it is empty");
  if (file.kind() == CacheFile::Kind::dump) return read_dump(path, receiver);
  send_records(*file.open_for_reading(), {}, receiver);
}

}  // namespace tuner::storage
