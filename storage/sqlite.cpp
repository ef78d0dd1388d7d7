#include "storage/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

namespace tuner::storage {
namespace {

constexpr std::chrono::milliseconds lock_poll{1};
constexpr std::chrono::seconds lock_patience{120};

// NFS without its lock daemon gives the first, and Lustre mounted without `flock` the second.
bool means_no_locks(int error) { return error == ENOLCK || error == ENOSYS || error == EOPNOTSUPP; }

// SQLite takes ENOLCK for a lock that is held and does not keep it, so errno is all there is to go
// by. Nothing sets that between the refusal and the handler, or the return that follows.
bool lock_was_refused_for_good() { return errno == ENOLCK; }

// SQLite's own handler backs off to 100 ms, which lets busy writers starve a waiting one.
int wait_for_lock(void* /*context*/, int attempts) {
  if (lock_was_refused_for_good() || attempts * lock_poll >= lock_patience) return 0;
  std::this_thread::sleep_for(lock_poll);
  return 1;
}

// Before SQLite 3.51.3, a checkpoint can lose what another connection commits while it starts. So
// this takes the place of the automatic one, and keeps writers out by means of a second connection.
int checkpoint_between_writes(void* /*context*/, sqlite3* database, const char* schema, int pages) {
  constexpr int most_pages = 1000;
  if (pages < most_pages) return SQLITE_OK;
  sqlite3* writer = nullptr;
  // If another has the lock, a later commit does it.
  if (sqlite3_open_v2(sqlite3_db_filename(database, schema), &writer, SQLITE_OPEN_READWRITE,
                      nullptr) == SQLITE_OK &&
      sqlite3_exec(writer, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK)
    sqlite3_wal_checkpoint(database, schema);
  sqlite3_close(writer);
  return SQLITE_OK;
}

CacheError describe(const std::string& name, int status, sqlite3* database) {
  const int cause = sqlite3_system_errno(database);
  const auto cannot = [&](std::string_view action, std::string_view why, std::string hint) {
    return CacheError(fmt::format("cannot {} the cache '{}': {}", action, name, why),
                      std::move(hint));
  };
  const auto no_room = [&](std::string_view why) {
    return cannot("write", why,
                  "what was stored before is safe; free some space, or use --cache PATH");
  };
  switch (status & 0xff) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return damaged_cache(name, "it is truncated or corrupt");
    case SQLITE_FULL:
      return no_room("the disk is full");
    case SQLITE_BUSY:
      return cannot("use", "another process keeps it locked", "try again when that has finished");
    case SQLITE_READONLY:
      return cannot("write", "it is read-only", "use --cache PATH");
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      if (cause == ENOSPC) return no_room("the disk is full");
      if (cause == EDQUOT || cause == EFBIG) return no_room(std::strerror(cause));
      return cannot("use", cause != 0 ? std::strerror(cause) : sqlite3_errstr(status),
                    "check the file and its folder, or use --cache PATH");
    default:
      return cannot("use", sqlite3_errmsg(database), "use another file with --cache PATH");
  }
}

}  // namespace

CacheError damaged_cache(std::string_view name, std::string_view how) {
  return {fmt::format("the cache '{}' is damaged: {}", name, how),
          "restore it from a copy, or move it away to start a new one"};
}

void Rows::Reset::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

bool Rows::step() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) connection_->check(status);
  return status == SQLITE_ROW;
}

void Rows::bind(int index, std::int64_t value) {
  connection_->check(sqlite3_bind_int64(statement_.get(), index, value));
}

void Rows::bind(int index, std::optional<double> value) {
  connection_->check(value && std::isfinite(*value)
                         ? sqlite3_bind_double(statement_.get(), index, *value)
                         : sqlite3_bind_null(statement_.get(), index));
}

void Rows::bind(int index, std::string_view value) {
  connection_->check(sqlite3_bind_text64(statement_.get(), index, value.data(), value.size(),
                                         SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::bind(int index, Bytes value) {
  connection_->check(sqlite3_bind_blob64(statement_.get(), index, value.data.data(),
                                         value.data.size(), SQLITE_TRANSIENT));
}

void Rows::read(int index, bool& value) {
  value = sqlite3_column_int(statement_.get(), index) != 0;
}

void Rows::read(int index, std::int64_t& value) {
  value = sqlite3_column_int64(statement_.get(), index);
}

void Rows::read(int index, double& value) {
  value = sqlite3_column_double(statement_.get(), index);
}

void Rows::read(int index, std::optional<double>& value) {
  value.reset();
  if (sqlite3_column_type(statement_.get(), index) != SQLITE_NULL) read(index, value.emplace());
}

void Rows::read(int index, std::string& value) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), index));
  value.assign(data, data + sqlite3_column_bytes(statement_.get(), index));
}

void Connection::Close::operator()(sqlite3* database) const noexcept { sqlite3_close(database); }

void Connection::Close::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

Connection::Connection(std::string name, const std::string& uri, int flags)
    : name_(std::move(name)) {
  sqlite3* database = nullptr;
  const int status = sqlite3_open_v2(uri.c_str(), &database,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  check(status);
  sqlite3_busy_handler(database, wait_for_lock, nullptr);
  sqlite3_wal_hook(database, checkpoint_between_writes, nullptr);
  sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_FKEY, 1, nullptr);
}

std::unique_ptr<Connection> Connection::in_memory(std::string name) {
  return std::make_unique<Connection>(std::move(name), ":memory:", SQLITE_OPEN_READWRITE);
}

void Connection::execute_script(const std::string& sql) {
  // A change of journal mode fails at once when it meets a lock, without calling the handler.
  const auto deadline = std::chrono::steady_clock::now() + lock_patience;
  int status = SQLITE_OK;
  do {
    status = sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  } while (status == SQLITE_BUSY && std::chrono::steady_clock::now() < deadline &&
           wait_for_lock(nullptr, 0) != 0);
  check(status);
}

void Connection::copy_from(Connection& other) {
  sqlite3_backup* backup =
      sqlite3_backup_init(database_.get(), "main", other.database_.get(), "main");
  if (backup == nullptr) check(sqlite3_errcode(database_.get()));
  const int status = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (status != SQLITE_DONE) check(status);
}

std::string Connection::first_bytes(int count) {
  sqlite3_file* file = nullptr;
  check(sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_FILE_POINTER,
                             static_cast<void*>(&file)));
  std::string bytes(count, '\0');
  const int status = file->pMethods->xRead(file, bytes.data(), count, 0);
  if (status != SQLITE_IOERR_SHORT_READ) check(status);
  return bytes;
}

void Connection::checkpoint_on_close(bool enabled) {
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

std::int64_t Connection::last_inserted_id() const {
  return sqlite3_last_insert_rowid(database_.get());
}

sqlite3_stmt* Connection::prepare(const std::string& sql) {
  auto& kept = statements_[sql];
  if (!kept) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v3(database_.get(), sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT,
                             &statement, nullptr));
    kept.reset(statement);
  }
  return kept.get();
}

void Connection::check(int status) const {
  if (status == SQLITE_OK) return;
  if ((status == SQLITE_BUSY && lock_was_refused_for_good()) ||
      (status == SQLITE_IOERR && means_no_locks(sqlite3_system_errno(database_.get())))) {
    throw NoLocks(
        fmt::format("cannot use the cache '{}': its file system has no file locks", name_),
        "keep the cache on a local disk, with --cache PATH or TUNER_CACHE, and put a dump here: "
        "tuner cache dump -o FILE");
  }
  throw describe(name_, status, database_.get());
}

Transaction::Transaction(Connection& connection, Kind kind) : connection_(connection) {
  // A writer takes its lock first: one that began by reading could not wait for it.
  connection_.execute(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* database = connection_.database_.get();
  if (sqlite3_get_autocommit(database) == 0) {
    sqlite3_exec(database, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Transaction::commit() { connection_.execute("COMMIT"); }

}  // namespace tuner::storage
