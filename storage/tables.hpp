#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/records.hpp"
#include "storage/sqlite.hpp"

// Records to and from rows. The caller holds a transaction, and decides what replaces what.
namespace tuner::storage {

using TaskId = std::int64_t;

std::vector<Device> read_devices(Connection& db);
std::optional<Device> read_device(Connection& db, const std::string& key);
// The most recently stored first.
std::vector<std::string> read_source_keys(Connection& db, const std::string& template_name);
std::optional<Source> read_source(Connection& db, const std::string& name, const std::string& key);
std::vector<std::string> read_paths(Connection& db, const std::string& template_name);
std::vector<std::string> read_template_names(Connection& db);
std::vector<Task> read_tasks(Connection& db, const std::string& template_name);
std::optional<TaskId> find_task(Connection& db, const Task& task);
std::vector<Measurement> read_measurements(Connection& db, TaskId task);
std::vector<Measurement> sample_measurements(Connection& db, TaskId task, std::size_t limit);
std::optional<Measurement> read_measurement(Connection& db, TaskId task, const std::string& params);
std::vector<std::pair<Task, Measurement>> read_failures(Connection& db, const Task& like,
                                                        const std::string& params);
std::vector<std::pair<Task, Measurement>> read_passes(Connection& db, const Task& like,
                                                      const std::string& params);
bool has_failed(Connection& db, const Task& task, const Verdict& verdict);
std::optional<Verdict> read_verdict(Connection& db, TaskId task);
std::optional<Code> read_code(Connection& db, TaskId task);
std::int64_t read_void_until(Connection& db, TaskId task);
std::vector<std::string> read_finished_searches(Connection& db, TaskId task);
std::vector<TaskSummary> read_summaries(Connection& db);

void write_device(Connection& db, const Device& device);
void write_source(Connection& db, const Source& source);
TaskId find_or_add_task(Connection& db, const Task& task);
void write_measurement(Connection& db, TaskId task, const Measurement& measurement);
void write_verdict(Connection& db, TaskId task, const Verdict& verdict, const Code& code);
// Withdraws a verdict decided at `time` or before, and keeps a merge from bringing one back.
void void_verdicts(Connection& db, TaskId task, std::int64_t time);
void write_finished_search(Connection& db, TaskId task, const std::string& signature);
// Also deletes its source and its device, if no other task has them.
void delete_task(Connection& db, const Task& task);
// Due after any change to sources or verdicts.
void delete_unused_blobs(Connection& db);

// An SQL condition on a row of `sources`.
inline const std::string source_is_superseded =
    "EXISTS (SELECT * FROM sources AS later"
    " WHERE (later.template, later.path) = (sources.template, sources.path)"
    " AND (later.stored_at, later.key) > (sources.stored_at, sources.key))";

}  // namespace tuner::storage
