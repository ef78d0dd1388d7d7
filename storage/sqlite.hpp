#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "storage/cache_error.hpp"

struct sqlite3;
struct sqlite3_stmt;

// A thin layer over SQLite's C interface. Every failure is a CacheError that names the file.
namespace tuner::storage {

class Connection;

// The file system cannot lock files at all.
class NoLocks : public CacheError {
 public:
  using CacheError::CacheError;
};

// Binds as a BLOB, where a string binds as TEXT.
struct Bytes {
  std::string_view data;
};

// One execution of a statement.
class Rows {
 public:
  // Moves to the next row and reads its columns, in order. False after the last.
  template <class... Columns>
  bool next(Columns&... columns) {
    if (!step()) return false;
    [[maybe_unused]] int index = 0;
    (read(index++, columns), ...);
    return true;
  }

 private:
  friend class Connection;
  struct Reset {
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  Rows(Connection& connection, sqlite3_stmt* statement)
      : connection_(&connection), statement_(statement) {}

  bool step();
  void bind(int index, std::int64_t value);
  void bind(int index, std::optional<double> value);  // One that is not finite is NULL.
  void bind(int index, std::string_view value);
  void bind(int index, Bytes value);
  void read(int index, bool& value);
  void read(int index, std::int64_t& value);
  void read(int index, double& value);
  void read(int index, std::optional<double>& value);
  void read(int index, std::string& value);

  Connection* connection_;
  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

class Connection {
 public:
  // `name` is what errors call the file. Nothing is read or locked until the first statement.
  Connection(std::string name, const std::string& uri, int flags);
  static std::unique_ptr<Connection> in_memory(std::string name);

  // Statements are prepared once and kept, so the Rows of one `sql` must not overlap.
  template <class... Arguments>
  [[nodiscard]] Rows query(const std::string& sql, const Arguments&... arguments) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, arguments), ...);
    return rows;
  }

  template <class... Arguments>
  void execute(const std::string& sql, const Arguments&... arguments) {
    query(sql, arguments...).next();
  }

  // The first column of the first row, if there is a row.
  template <class... Arguments>
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& sql,
                                                    const Arguments&... arguments) {
    std::int64_t value = 0;
    if (!query(sql, arguments...).next(value)) return std::nullopt;
    return value;
  }

  // Any number of statements, without arguments.
  void execute_script(const std::string& sql);
  void copy_from(Connection& other);
  // The start of the file as it lies on disk, padded with zeros. Reading it any other way would
  // drop the locks that this process holds on the file.
  [[nodiscard]] std::string first_bytes(int count);
  // Whether the last connection to close moves the write-ahead log into the file.
  void checkpoint_on_close(bool enabled);

  [[nodiscard]] std::int64_t last_inserted_id() const;
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  friend class Rows;
  friend class Transaction;
  struct Close {
    void operator()(sqlite3* database) const noexcept;
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  sqlite3_stmt* prepare(const std::string& sql);
  void check(int status) const;

  std::string name_;
  std::unique_ptr<sqlite3, Close> database_;
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

// Rolls back unless committed.
class Transaction {
 public:
  enum class Kind { read, write };

  Transaction(Connection& connection, Kind kind);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Connection& connection_;
};

// `how` completes "the cache 'name' is damaged: ".
CacheError damaged_cache(std::string_view name, std::string_view how);

}  // namespace tuner::storage
