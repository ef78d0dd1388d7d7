#include "storage/cache_file.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "storage/dump.hpp"
#include "storage/file_system.hpp"
#include "storage/merge.hpp"
#include "storage/schema.hpp"

namespace tuner::storage {
namespace fs = std::filesystem;
namespace {

// The header of a database, as SQLite's "Database File Format" lays it out.
constexpr std::string_view sqlite_magic{"SQLite format 3\0", 16};
constexpr int header_size = 100;
constexpr int page_size_offset = 16;
constexpr int journal_version_offset = 19;
constexpr int user_version_offset = 60;
constexpr int application_id_offset = 68;
constexpr char write_ahead_version = 2;

constexpr const char* another_path = "name another file with --cache PATH";

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

std::string to_uri(const fs::path& path, std::string_view parameters) {
  std::string uri = "file://";
  for (const char c : path.native()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", static_cast<int>(c))
                                            : std::string(1, c);
  }
  return fmt::format("{}?{}", uri, parameters);
}

}  // namespace

CacheFile::CacheFile(const fs::path& path) : name_(path.string()) {
  try {
    const fs::file_status status = fs::status(path);
    if (fs::is_directory(status) || !path.has_filename()) {
      throw CacheError(fmt::format("'{}' is a directory, not a cache file", name_),
                       fmt::format("name a file, such as '{}'", (path / "cache.db").string()));
    }
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      throw CacheError(fmt::format("'{}' is not a regular file", name_), another_path);
    }
    path_ = fs::weakly_canonical(fs::absolute(path));
    if (!fs::exists(status)) return;
    if (const std::uintmax_t size = fs::file_size(path_); size != 0) identify(size);
  } catch (const fs::filesystem_error& error) {
    throw CacheError(fmt::format("cannot open the cache '{}': {}", name_, error.code().message()),
                     another_path);
  }
}

void CacheFile::identify(std::uintmax_t size) {
  const std::string header = connect(SQLITE_OPEN_READONLY)->first_bytes(header_size);
  if (starts_like_dump(header)) {
    kind_ = Kind::dump;
    return;
  }
  if (!header.starts_with(sqlite_magic)) {
    throw CacheError(
        fmt::format("'{}' is not a tuner cache: it is neither a database nor a dump", name_),
        "it was left as it is; name another file");
  }
  if (size < header_size) throw damaged_cache(name_, "it is truncated");
  check_application(name_, big_endian(header.substr(application_id_offset, 4)));
  check_format(name_, big_endian(header.substr(user_version_offset, 4)));
  // SQLite notices missing pages, but reads the missing part of a page as zeros.
  const std::uint32_t page_size = big_endian(header.substr(page_size_offset, 2));
  if (page_size != 0 && size % page_size != 0 && !has_pending_log() && !has_companion("-journal")) {
    throw damaged_cache(name_, "it is truncated");
  }
  kind_ = Kind::database;
  write_ahead_ = header[journal_version_offset] == write_ahead_version;
}

CacheFile::Journal CacheFile::suitable_journal() const {
  std::error_code ignored;
  fs::path folder = path_.parent_path();
  while (folder.has_relative_path() && !fs::exists(folder, ignored)) folder = folder.parent_path();
  return is_on_network(folder) ? Journal::rollback : Journal::write_ahead;
}

bool CacheFile::has_companion(const char* suffix) const {
  std::error_code ignored;
  return fs::exists(path_.native() + suffix, ignored);
}

bool CacheFile::has_pending_log() const {
  std::error_code missing;
  return fs::file_size(path_.native() + "-wal", missing) != 0 && !missing;
}

std::unique_ptr<Connection> CacheFile::connect(int flags, const char* parameters) const {
  return std::make_unique<Connection>(name_, to_uri(path_, parameters), flags);
}

std::unique_ptr<Connection> CacheFile::connect_read_write(int flags) const {
  auto connection = connect(SQLITE_OPEN_READWRITE | flags);
  // The log may hold a reason to refuse the file, which must then stay unchanged.
  connection->checkpoint_on_close(!has_pending_log());
  checked_format(*connection);
  connection->checkpoint_on_close(true);
  return connection;
}

// Even a read-only connection creates a log and its index, unless it is told otherwise.
std::unique_ptr<Connection> CacheFile::connect_read_only() const {
  if (!write_ahead_) return connect(SQLITE_OPEN_READONLY);
  if (!has_pending_log()) return connect(SQLITE_OPEN_READONLY, "immutable=1");
  if (has_companion("-shm")) return connect(SQLITE_OPEN_READONLY, "readonly_shm=1");
  return connect_without_locks();  // A log that was copied without its index.
}

// Exclusive mode builds a log's index in memory.
std::unique_ptr<Connection> CacheFile::connect_without_locks() const {
  auto connection = connect(SQLITE_OPEN_READONLY, "vfs=unix-none");
  connection->checkpoint_on_close(false);
  connection->execute_script("PRAGMA locking_mode = EXCLUSIVE");
  return connection;
}

std::unique_ptr<Connection> CacheFile::connect_reader() const {
  const bool may_log = !write_ahead_ || suitable_journal() == Journal::write_ahead;
  if (!may_log || !is_writable(path_) || !is_writable(path_.parent_path())) {
    return connect_read_only();
  }
  try {
    // Only a connection that may write can tidy up, after itself and after a killed writer.
    return connect_read_write(0);
  } catch (const CacheError&) {
    // A full disk has no room for the log's index. Any other fault will be met again.
    if (!write_ahead_) throw;
    return connect_read_only();
  }
}

std::unique_ptr<Connection> CacheFile::open_for_reading() const {
  std::unique_ptr<Connection> file;
  if (kind_ == Kind::database) {
    try {
      file = connect_reader();
      checked_format(*file);
    } catch (const NoLocks&) {
      file = connect_without_locks();  // Then nothing here can be writing to it either.
    }
    if (checked_format(*file) == current_format && !has_model_twice(*file)) return file;
  }
  auto copy = Connection::in_memory(name_);
  if (file) copy->copy_from(*file);
  migrate(*copy);
  unite_models(*copy);
  return copy;
}

void CacheFile::require_writable() const {
  const auto refusal = [&](std::string_view why, std::string hint) {
    return CacheError(fmt::format("cannot write the cache '{}': {}", name_, why), std::move(hint));
  };
  if (kind_ == Kind::dump) {
    throw refusal("it is JSON, and a dump can only be read",
                  fmt::format("bring a dump into a cache with: tuner cache merge '{}'", name_));
  }
  const fs::path folder = path_.parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw refusal(fmt::format("cannot make its folder: {}", error.message()), another_path);
  }
  constexpr const char* hint = "make it writable, or name another file with --cache PATH";
  if (fs::exists(path_, error) && !is_writable(path_)) throw refusal("it is read-only", hint);
  if (!is_writable(folder)) throw refusal("its folder is read-only", hint);
}

std::unique_ptr<Connection> CacheFile::open_for_writing(Journal journal) const {
  require_writable();
  auto connection = connect_read_write(SQLITE_OPEN_CREATE);
  // Before the journal is chosen, so that the first page ever written says whose file this is.
  if (checked_format(*connection) != current_format) migrate(*connection);
  // With a log, NORMAL syncs only at checkpoints: a commit outlives the process, if not the power.
  connection->execute_script(journal == Journal::write_ahead
                                 ? "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
                                 : "PRAGMA journal_mode = DELETE");
  unite_models(*connection);
  return connection;
}

}  // namespace tuner::storage
