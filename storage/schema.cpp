#include "storage/schema.hpp"

#include <fmt/core.h>

#include <array>

namespace tuner::storage {
namespace {

// Element n takes format n to format n + 1. Once released, an element never changes.
constexpr std::array migrations = {R"(
CREATE TABLE blobs (
  id INTEGER PRIMARY KEY,
  digest INTEGER NOT NULL,  -- Only narrows the search for equal bytes.
  bytes BLOB NOT NULL
);
CREATE INDEX blobs_by_digest ON blobs (digest);

CREATE TABLE devices (
  key TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  properties TEXT NOT NULL,
  stored_at INTEGER NOT NULL,
  ceilings TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE sources (
  template TEXT,
  key TEXT,
  path TEXT NOT NULL,
  stored_at INTEGER NOT NULL,
  PRIMARY KEY (template, key)
) WITHOUT ROWID;

CREATE TABLE source_files (
  template TEXT,
  source TEXT,
  position INTEGER,
  name TEXT NOT NULL,
  contents INTEGER NOT NULL REFERENCES blobs,
  PRIMARY KEY (template, source, position),
  FOREIGN KEY (template, source) REFERENCES sources ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE tasks (
  id INTEGER PRIMARY KEY,
  template TEXT NOT NULL,
  source TEXT NOT NULL,
  device TEXT NOT NULL REFERENCES devices,
  problem TEXT NOT NULL,
  method TEXT NOT NULL,
  void_until INTEGER NOT NULL DEFAULT 0,  -- Verdicts decided up to then were withdrawn.
  UNIQUE (template, source, device, problem, method),
  FOREIGN KEY (template, source) REFERENCES sources
);

CREATE TABLE measurements (
  task INTEGER REFERENCES tasks ON DELETE CASCADE,
  position INTEGER,  -- From 0 without gaps, so that a sample needs no scan.
  params TEXT NOT NULL,
  status TEXT NOT NULL,
  message TEXT NOT NULL,
  time_us REAL,
  final_us REAL,
  limit_s REAL,
  toolchain TEXT NOT NULL,
  details TEXT NOT NULL,
  measured_at INTEGER NOT NULL,
  PRIMARY KEY (task, position),
  UNIQUE (task, params)
) WITHOUT ROWID;
CREATE INDEX measurements_by_time ON measurements (task, coalesce(final_us, time_us))
  WHERE status = 'ok';

CREATE TABLE verdicts (
  task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  params TEXT NOT NULL,
  time_us REAL NOT NULL,
  toolchain TEXT NOT NULL,
  details TEXT NOT NULL,
  decided_at INTEGER NOT NULL,
  image INTEGER NOT NULL REFERENCES blobs,
  default_ptx INTEGER NOT NULL REFERENCES blobs
);

CREATE TABLE finished_searches (
  task INTEGER REFERENCES tasks ON DELETE CASCADE,
  signature TEXT,
  PRIMARY KEY (task, signature)
) WITHOUT ROWID;
)",
                                   R"(
CREATE TABLE paths (
  template TEXT,
  path TEXT,
  PRIMARY KEY (template, path)
) WITHOUT ROWID;
INSERT INTO paths SELECT DISTINCT template, path FROM sources;

-- A verdict is served only if its winner has not failed at another size.
CREATE INDEX failures_by_params ON measurements (params, task) WHERE status != 'ok';

-- A verdict for energy gets a task of its own. dump_reader.cpp does the same for a dump.
CREATE TABLE moves AS
  SELECT id AS old, template, source, device, problem,
         substr(method, 1, length(method) - 1) || ',"objective":"energy"}' AS method
  FROM tasks JOIN verdicts ON task = id WHERE instr(details, '"energies":') != 0;
INSERT OR IGNORE INTO tasks (template, source, device, problem, method)
  SELECT template, source, device, problem, method FROM moves;
UPDATE OR REPLACE verdicts
  SET task = (SELECT id FROM tasks NATURAL JOIN moves WHERE old = verdicts.task)
  WHERE task IN (SELECT old FROM moves);
DROP TABLE moves;
)"};
static_assert(migrations.size() == current_format);

}  // namespace

void check_application(std::string_view name, std::int64_t id) {
  if (id == application_id) return;
  throw CacheError(
      fmt::format("'{}' is not a tuner cache: it is another program's SQLite database", name),
      "it was left as it is; name another file");
}

void check_format(std::string_view name, std::int64_t format) {
  if (format < 1) throw damaged_cache(name, fmt::format("there is no format {}", format));
  if (format <= current_format) return;
  throw CacheError(
      fmt::format("the cache '{}' has format {}, which is newer than this tuner's format {}", name,
                  format, current_format),
      "upgrade tuner, or use another file with --cache PATH");
}

std::int64_t checked_format(Connection& connection) {
  std::int64_t id = 0;
  std::int64_t format = 0;
  bool has_tables = false;
  connection
      .query(
          "SELECT application_id, user_version, EXISTS (SELECT * FROM sqlite_master)"
          " FROM pragma_application_id, pragma_user_version")
      .next(id, format, has_tables);
  if (id == 0 && format == 0 && !has_tables) return 0;
  check_application(connection.name(), id);
  check_format(connection.name(), format);
  return format;
}

void migrate(Connection& connection) {
  Transaction transaction(connection, Transaction::Kind::write);
  // Asked under the lock, since another process may have just done the work.
  const std::int64_t found = checked_format(connection);
  if (found == current_format) return;
  for (std::int64_t format = found; format < current_format; ++format) {
    connection.execute_script(migrations.at(format));
  }
  connection.execute_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                        application_id, current_format));
  transaction.commit();
}

}  // namespace tuner::storage
