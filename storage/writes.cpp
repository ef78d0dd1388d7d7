#include <fmt/core.h>

#include "storage/tables.hpp"

namespace tuner::storage {
namespace {

// FNV-1a. It is part of the format, which std::hash cannot be.
std::int64_t digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return static_cast<std::int64_t>(hash);
}

std::int64_t find_or_add_blob(Connection& db, const std::string& bytes) {
  const std::int64_t hash = digest(bytes);
  const auto id =
      db.integer("SELECT id FROM blobs WHERE digest = ? AND bytes = ?", hash, Bytes{bytes});
  if (id) return *id;
  db.execute("INSERT INTO blobs (digest, bytes) VALUES (?, ?)", hash, Bytes{bytes});
  return db.last_inserted_id();
}

}  // namespace

void write_device(Connection& db, const Device& device) {
  db.execute(
      "INSERT INTO devices VALUES (?1, ?2, ?3, ?4, ?5)"
      " ON CONFLICT (key) DO UPDATE SET name = ?2, properties = ?3, stored_at = ?4, ceilings = ?5",
      device.key, device.name, device.properties, device.stored_at, device.ceilings);
}

void write_source(Connection& db, const Source& source) {
  db.execute(
      "INSERT INTO sources VALUES (?1, ?2, ?3, ?4)"
      " ON CONFLICT (template, key) DO UPDATE SET path = ?3, stored_at = ?4",
      source.name, source.key, source.path, source.stored_at);
  db.execute("INSERT OR IGNORE INTO paths VALUES (?, ?)", source.name, source.path);
  db.execute("DELETE FROM source_files WHERE template = ? AND source = ?", source.name, source.key);
  std::int64_t position = 0;
  for (const File& file : source.files) {
    db.execute("INSERT INTO source_files VALUES (?, ?, ?, ?, ?)", source.name, source.key,
               position++, file.name, find_or_add_blob(db, file.contents));
  }
}

TaskId find_or_add_task(Connection& db, const Task& task) {
  if (const auto id = find_task(db, task)) return *id;
  const bool has_source = db.integer("SELECT 1 FROM sources WHERE template = ? AND key = ?",
                                     task.template_name, task.source_key)
                              .has_value();
  if (!has_source || !read_device(db, task.device_key)) {
    throw CacheError(fmt::format("cannot store results of '{}': the cache '{}' lacks their {}",
                                 task.template_name, db.name(), has_source ? "device" : "source"),
                     "it was pruned during this run, or cut from a dump");
  }
  db.execute("INSERT INTO tasks (template, source, device, problem, method) VALUES (?, ?, ?, ?, ?)",
             task.template_name, task.source_key, task.device_key, task.problem, task.method);
  return db.last_inserted_id();
}

void write_measurement(Connection& db, TaskId task, const Measurement& m) {
  static const std::string sql =
      "INSERT INTO measurements VALUES (?1,"
      " (SELECT coalesce(max(position) + 1, 0) FROM measurements WHERE task = ?1),"
      " ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
      " ON CONFLICT (task, params) DO UPDATE SET status = ?3, message = ?4, time_us = ?5,"
      " final_us = ?6, limit_s = ?7, toolchain = ?8, details = ?9, measured_at = ?10";
  db.execute(sql, task, m.params, m.status, m.message, m.time_us, m.final_us, m.limit_s,
             m.toolchain, m.details, m.measured_at);
}

void write_verdict(Connection& db, TaskId task, const Verdict& verdict, const Code& code) {
  const std::int64_t image = find_or_add_blob(db, code.image);
  const std::int64_t default_ptx = find_or_add_blob(db, code.default_ptx);
  db.execute("REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", task, verdict.params,
             std::optional(verdict.time_us), verdict.toolchain, verdict.details, verdict.decided_at,
             image, default_ptx);
}

void void_verdicts(Connection& db, TaskId task, std::int64_t time) {
  db.execute("UPDATE tasks SET void_until = ?2 WHERE id = ?1 AND void_until < ?2", task, time);
  db.execute("DELETE FROM verdicts WHERE task = ? AND decided_at <= ?", task, time);
}

void write_finished_search(Connection& db, TaskId task, const std::string& signature) {
  db.execute("INSERT OR IGNORE INTO finished_searches VALUES (?, ?)", task, signature);
}

void delete_task(Connection& db, const Task& task) {
  db.execute("DELETE FROM tasks WHERE id = ?", find_task(db, task).value_or(0));
  db.execute(
      "DELETE FROM sources WHERE template = ?1 AND key = ?2"
      " AND NOT EXISTS (SELECT * FROM tasks WHERE template = ?1 AND source = ?2)",
      task.template_name, task.source_key);
  db.execute(
      "DELETE FROM paths WHERE template = ?1"
      " AND NOT EXISTS (SELECT * FROM sources WHERE template = ?1)",
      task.template_name);
  db.execute(
      "DELETE FROM devices WHERE key = ?1 AND NOT EXISTS (SELECT * FROM tasks WHERE device = ?1)",
      task.device_key);
}

void delete_unused_blobs(Connection& db) {
  db.execute(
      "DELETE FROM blobs WHERE id IN (SELECT id FROM blobs EXCEPT SELECT contents FROM source_files"
      " EXCEPT SELECT image FROM verdicts EXCEPT SELECT default_ptx FROM verdicts)");
}

}  // namespace tuner::storage
