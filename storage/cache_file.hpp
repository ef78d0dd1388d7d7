#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "storage/sqlite.hpp"

namespace tuner::storage {

// Whatever lies at a cache's path. It is identified before SQLite may recover or lock it, so that
// a file that is refused stays as it was.
class CacheFile {
 public:
  enum class Kind { empty, database, dump };  // A missing file is empty.
  enum class Journal { write_ahead, rollback };

  // Throws CacheError for anything that is none of the kinds.
  explicit CacheFile(const std::filesystem::path& path);

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  // A write-ahead log is far quicker, but needs all of its users to be on one host.
  [[nodiscard]] Journal suitable_journal() const;

  // Both give a database of the current format, with one record for each model of GPU. A dump reads
  // as an empty one.
  [[nodiscard]] std::unique_ptr<Connection> open_for_reading() const;
  [[nodiscard]] std::unique_ptr<Connection> open_for_writing(Journal journal) const;

 private:
  void identify(std::uintmax_t size);
  [[nodiscard]] bool has_companion(const char* suffix) const;
  [[nodiscard]] bool has_pending_log() const;
  [[nodiscard]] std::unique_ptr<Connection> connect(int flags, const char* parameters = "") const;
  [[nodiscard]] std::unique_ptr<Connection> connect_read_write(int flags) const;
  [[nodiscard]] std::unique_ptr<Connection> connect_read_only() const;
  [[nodiscard]] std::unique_ptr<Connection> connect_without_locks() const;
  [[nodiscard]] std::unique_ptr<Connection> connect_reader() const;
  void require_writable() const;

  std::string name_;            // As the user gave it.
  std::filesystem::path path_;  // Absolute, with links followed.
  Kind kind_ = Kind::empty;
  bool write_ahead_ = false;
};

}  // namespace tuner::storage
