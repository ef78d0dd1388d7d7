#include "storage/cache_file.hpp"

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "storage/tables.hpp"
#include "tests/storage/samples.hpp"

namespace tuner::storage::test {
namespace fs = std::filesystem;
namespace {

void check_refused(const Scratch& scratch, std::string_view cause) {
  const auto before = scratch.files();
  for (const auto access : {reading, writing}) {
    const std::string error = error_of([&] { const Cache cache(scratch.path, access); });
    CAPTURE(error);
    CHECK(contains(error, cause));
    CHECK(contains(error, scratch.path.string()));
    CHECK(scratch.files() == before);
  }
}

// Leaves the cache as a killed writer does, with results that are only in the log.
void fill_and_die(const fs::path& path, const std::string& then_sql = "") {
  REQUIRE(succeeded(spawn([&]() -> bool {
    Cache cache(path, writing);
    fill(cache);
    run_sql(path, then_sql);
    ::_exit(0);
  })));
  REQUIRE(fs::file_size(path.string() + "-wal") > 0);
}

// Stands in for a full disk, in a child process.
void limit_file_size(rlim_t bytes) {
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit limit{bytes, bytes};
  ::setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

TEST_CASE_FIXTURE(Scratch, "a missing or empty file is an empty cache, which only a writer makes") {
  SUBCASE("missing") { path = folder.path() / "new" / "folders" / "cache.db"; }
  SUBCASE("empty") { write_file(path, ""); }
  const auto before = files();
  CHECK(Cache(path, reading).devices().empty());
  CHECK(files() == before);
  fill_cache();
  CHECK(Cache(path, reading).devices().size() == 1);
}

TEST_CASE_FIXTURE(Scratch, "a reader cannot write, and leaves nothing behind") {
  fill_cache();
  const auto before = files();
  CHECK(contains(error_of([&] { Cache(path, reading).put(sample_device("a100")); }), "read-only"));
  CHECK(files() == before);
  CHECK(before.size() == 1);
}

TEST_CASE_FIXTURE(Scratch, "any name is a plain path") {
  const fs::path start = fs::current_path();
  fs::current_path(folder.path());
  for (const char* name :
       {"a b", "a?mode=ro", "a#b", "100%41", "größe", "\xff", ":memory:", "file:x"}) {
    path = name;
    fill_cache();
    CHECK(files().contains(name));
    CHECK(Cache(path, reading).verdict(sample_task()));
  }
  fs::current_path(start);
}

TEST_CASE_FIXTURE(Scratch, "what is not a cache is refused and left as it was") {
  SUBCASE("a directory") {
    fs::create_directory(path);
    check_refused(*this, "is a directory");
  }
  SUBCASE("a pipe") {
    REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
    check_refused(*this, "not a regular file");
  }
  SUBCASE("no database") {
    for (const std::string& text : {std::string("x"), std::string(9000, '\0')}) {
      write_file(path, text);
      check_refused(*this, "not a tuner cache");
    }
  }
  SUBCASE("another program's database") {
    run_sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)");
    check_refused(*this, "another program's");
  }
  SUBCASE("a newer format") {
    fill_cache();
    run_sql(path, "PRAGMA user_version = 7");
    check_refused(*this, "has format 7, which is newer than this tuner's format 2");
  }
  SUBCASE("a truncated cache") {
    fill_cache(200);
    const std::string whole = files().at("cache.db");
    for (const std::size_t size :
         {20UL, 100UL, 4096UL, 5000UL, whole.size() - 4096, whole.size() - 1}) {
      write_file(path, whole.substr(0, size));
      check_refused(*this, "truncated");
    }
  }
}

TEST_CASE_FIXTURE(Scratch, "a newer format that shows only in the log is refused untouched") {
  fill_and_die(path, "PRAGMA user_version = 7");
  auto before = files();
  for (const auto access : {reading, writing}) {
    CHECK(contains(error_of([&] { const Cache cache(path, access); }), "has format 7"));
  }
  auto after = files();
  CHECK(after.at("cache.db") == before.at("cache.db"));
  CHECK(after.at("cache.db-wal") == before.at("cache.db-wal"));
}

TEST_CASE_FIXTURE(Scratch, "a read-only cache can be read, and nothing is changed or added") {
  SUBCASE("closed") { fill_cache(); }
  SUBCASE("with a log") { fill_and_die(path); }
  SUBCASE("with a log but not its index") {
    fill_and_die(path);
    fs::remove(path.string() + "-shm");
  }
  const auto before = files();
  for (const fs::path& locked : {path, folder.path()}) {
    fs::permissions(locked, fs::perms::owner_read | fs::perms::owner_exec);
    CHECK(Cache(path, reading).verdict(sample_task()) == sample_verdict(0));
    CHECK(contains(error_of([&] { const Cache cache(path, writing); }), "read-only"));
    CHECK(files() == before);
    fs::permissions(locked, fs::perms::owner_all);
  }
}

TEST_CASE_FIXTURE(Scratch, "a write that finds no room fails clearly and loses nothing") {
  fill_cache();
  const auto before = files();
  CHECK(succeeded(spawn([&] {
    limit_file_size(1 << 20);
    Cache cache(path, writing);
    const Code huge{std::string(4 << 20, 'x'), ""};
    const auto put = [&] { cache.put(sample_task(), sample_verdict(1), huge, {}); };
    return contains(error_of(put), "cannot write the cache") &&
           cache.verdict(sample_task()) == sample_verdict(0);
  })));
  CHECK(files() == before);
}

TEST_CASE_FIXTURE(Scratch, "with no room at all, a cache can still be read") {
  fill_cache();
  const auto before = files();
  CHECK(succeeded(spawn([&] {
    limit_file_size(0);
    return contains(error_of([&] { const Cache cache(path, writing); }),
                    "cannot write the cache") &&
           Cache(path, reading).verdict(sample_task()) == sample_verdict(0);
  })));
  CHECK(files().at("cache.db") == before.at("cache.db"));
}

TEST_CASE_FIXTURE(Scratch, "a cache moves between a log and the journal that networks need") {
  fill_cache();
  CacheFile(path).open_for_writing(CacheFile::Journal::write_ahead).reset();
  CHECK(run_sql(path, "PRAGMA journal_mode") == "wal");
  {
    const auto connection = CacheFile(path).open_for_writing(CacheFile::Journal::rollback);
    write_device(*connection, sample_device("a100"));
    CHECK(Cache(path, reading).devices().size() == 2);
    CHECK(files().size() == 1);
  }
  CHECK(run_sql(path, "PRAGMA journal_mode") == "delete");
}

}  // namespace tuner::storage::test
