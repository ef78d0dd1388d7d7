#include <algorithm>
#include <utility>

#include "storage/faults.hpp"
#include "storage/tables.hpp"

namespace tuner::storage {
namespace {

const std::string select_devices =
    "SELECT key, name, properties, stored_at, ceilings FROM devices ";
const std::string select_measurements =
    "SELECT params, status, message, time_us, final_us, limit_s, toolchain, details, measured_at"
    " FROM measurements ";

bool next(Rows& rows, Device& device) {
  return rows.next(device.key, device.name, device.properties, device.stored_at, device.ceilings);
}

bool next(Rows& rows, File& file) { return rows.next(file.name, file.contents); }

bool next(Rows& rows, Task& task) {
  return rows.next(task.template_name, task.source_key, task.device_key, task.problem, task.method);
}

bool next(Rows& rows, Measurement& m) {
  return rows.next(m.params, m.status, m.message, m.time_us, m.final_us, m.limit_s, m.toolchain,
                   m.details, m.measured_at);
}

bool next(Rows& rows, Verdict& v) {
  return rows.next(v.params, v.time_us, v.toolchain, v.details, v.decided_at);
}

bool next(Rows& rows, Code& code) { return rows.next(code.image, code.default_ptx); }

bool next(Rows& rows, std::string& text) { return rows.next(text); }

bool next(Rows& rows, TaskSummary& summary) {
  Task& task = summary.task;
  return rows.next(task.template_name, task.source_key, task.device_key, task.problem, task.method,
                   summary.path, summary.device_name, summary.superseded, summary.updated_at);
}

template <class Record>
std::vector<Record> all(Rows rows) {
  std::vector<Record> records;
  for (Record record; next(rows, record);) records.push_back(std::exchange(record, {}));
  return records;
}

template <class Record>
std::optional<Record> first(Rows rows) {
  Record record;
  if (!next(rows, record)) return std::nullopt;
  return record;
}

std::int64_t count_measurements(Connection& db, TaskId task) {
  return *db.integer("SELECT max(position) + 1 FROM measurements WHERE task = ?", task);
}

std::optional<std::int64_t> position_of_fastest(Connection& db, TaskId task) {
  return db.integer(
      "SELECT position FROM measurements"
      " WHERE task = ? AND status = 'ok' AND coalesce(final_us, time_us) >= 0"
      " ORDER BY coalesce(final_us, time_us) LIMIT 1",
      task);
}

std::vector<std::pair<Task, Measurement>> with_measurements(Connection& db, std::vector<Task> tasks,
                                                            const std::string& params) {
  std::vector<std::pair<Task, Measurement>> pairs;
  for (Task& task : tasks) {
    Measurement measurement = read_measurement(db, find_task(db, task).value(), params).value();
    pairs.emplace_back(std::move(task), std::move(measurement));
  }
  return pairs;
}

}  // namespace

std::vector<Device> read_devices(Connection& db) {
  return all<Device>(db.query(select_devices + "ORDER BY key"));
}

std::optional<Device> read_device(Connection& db, const std::string& key) {
  return first<Device>(db.query(select_devices + "WHERE key = ?", key));
}

std::vector<std::string> read_source_keys(Connection& db, const std::string& template_name) {
  return all<std::string>(
      db.query("SELECT key FROM sources WHERE template = ? ORDER BY stored_at DESC, key DESC",
               template_name));
}

std::optional<Source> read_source(Connection& db, const std::string& name, const std::string& key) {
  Source source{.name = name, .key = key};
  if (!db.query("SELECT path, stored_at FROM sources WHERE template = ? AND key = ?", name, key)
           .next(source.path, source.stored_at)) {
    return std::nullopt;
  }
  source.files =
      all<File>(db.query("SELECT name, bytes FROM source_files JOIN blobs ON blobs.id = contents"
                         " WHERE template = ? AND source = ? ORDER BY position",
                         name, key));
  return source;
}

std::vector<std::string> read_paths(Connection& db, const std::string& template_name) {
  return all<std::string>(
      db.query("SELECT path FROM paths WHERE template = ? ORDER BY path", template_name));
}

std::vector<std::string> read_template_names(Connection& db) {
  return all<std::string>(db.query("SELECT DISTINCT template FROM sources ORDER BY template"));
}

std::vector<Task> read_tasks(Connection& db, const std::string& template_name) {
  return all<Task>(
      db.query("SELECT template, source, device, problem, method FROM tasks WHERE template = ?"
               " ORDER BY source, device, problem, method",
               template_name));
}

std::optional<TaskId> find_task(Connection& db, const Task& task) {
  return db.integer(
      "SELECT id FROM tasks WHERE (template, source, device, problem, method) = (?, ?, ?, ?, ?)",
      task.template_name, task.source_key, task.device_key, task.problem, task.method);
}

std::vector<Measurement> read_measurements(Connection& db, TaskId task) {
  return all<Measurement>(db.query(select_measurements + "WHERE task = ? ORDER BY position", task));
}

std::vector<Measurement> sample_measurements(Connection& db, TaskId task, std::size_t limit) {
  const std::int64_t count = count_measurements(db, task);
  if (std::cmp_less_equal(count, limit)) return read_measurements(db, task);
  const auto strides = static_cast<std::int64_t>(limit);
  const std::int64_t fastest = position_of_fastest(db, task).value_or(-1);
  const std::string sql = select_measurements + "WHERE task = ? AND position = ?";
  std::vector<Measurement> sample;
  // One from each stride: the fastest if it lies there, else the first.
  for (std::int64_t stride = 0; stride < strides; ++stride) {
    const std::int64_t begin = stride * count / strides;
    const std::int64_t end = (stride + 1) * count / strides;
    const std::int64_t position = begin <= fastest && fastest < end ? fastest : begin;
    if (auto found = first<Measurement>(db.query(sql, task, position))) {
      sample.push_back(std::move(*found));
    }
  }
  return sample;
}

std::optional<Measurement> read_measurement(Connection& db, TaskId task,
                                            const std::string& params) {
  static const std::string sql = select_measurements + "WHERE task = ? AND params = ?";
  return first<Measurement>(db.query(sql, task, params));
}

std::vector<std::pair<Task, Measurement>> read_failures(Connection& db, const Task& like,
                                                        const std::string& params) {
  // CROSS JOIN starts it at failures_by_params. Left to itself, SQLite would ask each task in turn.
  static const std::string sql =
      "SELECT template, source, device, problem, method FROM measurements"
      " CROSS JOIN tasks ON task = id AND params = ?"
      " WHERE (template, source, device) = (?, ?, ?) AND status != 'ok' ORDER BY problem, method";
  return with_measurements(
      db, all<Task>(db.query(sql, params, like.template_name, like.source_key, like.device_key)),
      params);
}

std::vector<std::pair<Task, Measurement>> read_passes(Connection& db, const Task& like,
                                                      const std::string& params) {
  static const std::string sql =
      "SELECT template, source, device, problem, method FROM tasks"
      " CROSS JOIN measurements ON task = id AND params = ? "
      "WHERE (template, source, device, problem) = (?, ?, ?, ?) AND status = 'ok'";
  return with_measurements(db,
                           all<Task>(db.query(sql, params, like.template_name, like.source_key,
                                              like.device_key, like.problem)),
                           params);
}

bool has_failed(Connection& db, const Task& task, const Verdict& verdict) {
  const auto id = find_task(db, task);
  const auto own = id ? read_measurement(db, *id, verdict.params) : std::nullopt;
  return std::ranges::any_of(read_failures(db, task, verdict.params), [&](const auto& failure) {
    const auto& [other, measurement] = failure;
    if (checks_in(measurement.details) < checks_in(verdict.details)) return false;
    return other == task || (check_alike(other, task) && is_fault(measurement) &&
                             (!own || outlasts(measurement, *own)));
  });
}

std::optional<Verdict> read_verdict(Connection& db, TaskId task) {
  return first<Verdict>(db.query(
      "SELECT params, time_us, toolchain, details, decided_at FROM verdicts WHERE task = ?", task));
}

std::optional<Code> read_code(Connection& db, TaskId task) {
  return first<Code>(
      db.query("SELECT (SELECT bytes FROM blobs WHERE id = image),"
               " (SELECT bytes FROM blobs WHERE id = default_ptx) FROM verdicts WHERE task = ?",
               task));
}

std::int64_t read_void_until(Connection& db, TaskId task) {
  return db.integer("SELECT void_until FROM tasks WHERE id = ?", task).value_or(0);
}

std::vector<std::string> read_finished_searches(Connection& db, TaskId task) {
  return all<std::string>(
      db.query("SELECT signature FROM finished_searches WHERE task = ? ORDER BY signature", task));
}

std::vector<TaskSummary> read_summaries(Connection& db) {
  auto summaries = all<TaskSummary>(db.query(
      "SELECT tasks.template, source, device, problem, method, path, devices.name, " +
      source_is_superseded +
      ", coalesce((SELECT max(measured_at) FROM measurements WHERE task = id), sources.stored_at)"
      " FROM tasks JOIN sources ON (sources.template, sources.key) = (tasks.template, source)"
      " JOIN devices ON devices.key = device"
      // Ordering by length first puts {"n":512} before {"n":4096}.
      " ORDER BY tasks.template, sources.stored_at DESC, source DESC, devices.name, device,"
      " length(problem), problem, method"));
  for (TaskSummary& summary : summaries) {
    const TaskId task = find_task(db, summary.task).value_or(0);
    summary.measurements = count_measurements(db, task);
    summary.failures =
        summary.measurements -
        *db.integer("SELECT count(*) FROM measurements WHERE task = ? AND status = 'ok'", task);
    summary.void_until = read_void_until(db, task);
    summary.verdict = read_verdict(db, task);
    if (summary.verdict) {
      summary.updated_at = std::max(summary.updated_at, summary.verdict->decided_at);
    }
  }
  return summaries;
}

}  // namespace tuner::storage
