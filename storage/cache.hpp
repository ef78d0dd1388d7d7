#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/cache_error.hpp"
#include "storage/records.hpp"

namespace tuner::storage {

class Connection;

// What a dump holds.
struct DumpFilter {
  std::vector<std::string> template_names;  // None means all.
  bool verdicts_only = false;               // Only the winners, and configurations that failed.
  // If set: whether the dump takes a version of those templates.
  std::function<bool(const std::string& template_name, const std::string& key)> takes;
  // If set, these may change a record on its way into the dump. All sources come first.
  std::function<void(Source&)> edit_source;
  std::function<void(TaskResults&)> edit_results;
};

// How many measurements and verdicts a merge offered, by what became of them.
struct MergeCounts {
  struct Outcomes {
    std::int64_t added = 0;
    std::int64_t replaced = 0;
    std::int64_t skipped = 0;  // The cache held the same record or a newer one.
  };
  Outcomes measurements;
  Outcomes verdicts;
};

// The SQLite file of results. Many processes and threads may use one at once. Each call that writes
// is one transaction, which survives the process being killed once the call has returned.
class Cache {
 public:
  enum class Access {
    read,   // Never creates or changes anything; a missing file reads as an empty cache.
    write,  // Creates the file and its folders; fails at once if the file cannot be written.
  };

  // With Access::read, `path` may also be a dump.
  Cache(const std::filesystem::path& path, Access access);
  ~Cache();

  // These replace a record with the same identity, and write nothing if nothing but the time of
  // day would change. A task's device and source must be put before its results. A time of
  // day of 0 means now, and one is moved on as far as it takes to be later than what it replaces.
  // A measurement does not replace a fault that outlasts it: see faults.hpp.
  void put(const Device& device);
  void put(const Source& source);
  void put(const Task& task, std::span<const Measurement> measurements);
  // The verdict, together with the measurements that its final changed.
  void put(const Task& task, const Verdict& verdict, const Code& code,
           std::span<const Measurement> measurements);
  void remove_verdict(const Task& task);
  // Notes that the search described by `signature` ran to its own end.
  void put_finished_search(const Task& task, const std::string& signature);

  [[nodiscard]] std::vector<Device> devices() const;
  // The most recently stored first.
  [[nodiscard]] std::vector<Source> sources(const std::string& template_name) const;
  // Every path that a version has had. A source knows only the last of those that hold a copy.
  [[nodiscard]] std::vector<std::string> paths(const std::string& template_name) const;
  [[nodiscard]] std::vector<std::string> template_names() const;
  [[nodiscard]] std::vector<Task> tasks(const std::string& template_name) const;
  // In the order first stored. With a limit, an even sample that includes the fastest.
  [[nodiscard]] std::vector<Measurement> measurements(
      const Task& task, std::optional<std::size_t> limit = std::nullopt) const;
  // Those of one configuration that are not "ok", for any problem of the task's source and device.
  [[nodiscard]] std::vector<std::pair<Task, Measurement>> failures(const Task& task,
                                                                   const std::string& params) const;
  // Those of one configuration that are "ok", for the task's problem by any method.
  [[nodiscard]] std::vector<std::pair<Task, Measurement>> passes(const Task& task,
                                                                 const std::string& params) const;
  // Whether its winner failed in the task, or has a fault in one that checks alike. Checks earlier
  // than the verdict's do not count.
  [[nodiscard]] bool has_failed(const Task& task, const Verdict& verdict) const;
  [[nodiscard]] std::optional<Verdict> verdict(const Task& task) const;
  [[nodiscard]] std::optional<Code> code(const Task& task) const;
  [[nodiscard]] bool has_finished_search(const Task& task, const std::string& signature) const;

  // Every task, sorted by template, with the most recent version of each first.
  [[nodiscard]] std::vector<TaskSummary> summaries() const;
  // A JSON document that depends only on the records, not on the order in which they came.
  [[nodiscard]] std::string dump(const DumpFilter& filter = {}) const;
  // Takes in dumps and other caches: all of them or, on an error, none. See merge.hpp.
  MergeCounts merge(std::span<const std::filesystem::path> paths);
  // Removes and returns the tasks chosen, along with the sources and devices that only they used.
  std::vector<TaskSummary> remove_tasks(const std::function<bool(const TaskSummary&)>& chosen);
  // Gives unused space back to the file system.
  void compact();

 private:
  mutable std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace tuner::storage
