#include <doctest/doctest.h>
#include <sqlite3.h>

#include "tests/storage/samples.hpp"

namespace tuner::storage::test {
namespace {

// Sees each checkpoint of one connection start, and tries to become a writer just then.
struct CheckpointSpy {
  static int note_connection(sqlite3* database, char** /*error*/, const void* /*routines*/) {
    newest = database;
    return SQLITE_OK;
  }

  static void watch(sqlite3* database) {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
    path = sqlite3_db_filename(database, "main");
    real = file->pMethods;
    methods = *real;
    methods.xFileControl = control;
    file->pMethods = &methods;
  }

  static int control(sqlite3_file* file, int operation, void* argument) {
    if (operation == SQLITE_FCNTL_CKPT_START) {
      ++checkpoints;
      sqlite3* other = nullptr;
      sqlite3_open(path.c_str(), &other);
      if (sqlite3_exec(other, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK) ++writers;
      sqlite3_close(other);
    }
    return real->xFileControl(file, operation, argument);
  }

  static inline sqlite3* newest = nullptr;
  static inline std::string path;
  static inline const sqlite3_io_methods* real = nullptr;
  static inline sqlite3_io_methods methods{};
  static inline int checkpoints = 0;
  static inline int writers = 0;
};

}  // namespace

TEST_CASE("no writer can commit during a checkpoint, where older SQLite could lose its commit") {
  const Scratch scratch;
  const auto hook = reinterpret_cast<void (*)()>(CheckpointSpy::note_connection);
  sqlite3_auto_extension(hook);
  Cache cache(scratch.path, writing);
  sqlite3_cancel_auto_extension(hook);
  CheckpointSpy::watch(CheckpointSpy::newest);
  prepare(cache);
  for (int block = 0; block < 1500; ++block)
    put_one(cache, sample_task(), sample_measurement(block));
  CHECK(CheckpointSpy::checkpoints >= 2);
  CHECK(CheckpointSpy::writers == 0);
  // The log starts afresh after each, so it stays near its thousand pages.
  CHECK(std::filesystem::file_size(scratch.path.native() + "-wal") < 5'000'000);
  CHECK(cache.measurements(sample_task()).size() == 1500);
}

}  // namespace tuner::storage::test
