#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "storage/cache.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner::storage::test {

inline constexpr auto reading = Cache::Access::read;
inline constexpr auto writing = Cache::Access::write;

Device sample_device(const std::string& key = "h100");
Source sample_source(const std::string& key = "v1", const std::string& name = "copy");
Task sample_task(int n = 1024, const std::string& source_key = "v1");
// Its time is 100 + block.
Measurement sample_measurement(int block);
Verdict sample_verdict(int block);
Code sample_code();

// Puts the sample device and source, which the sample task needs.
void prepare(Cache& cache);
// Also puts `count` measurements, a verdict and a finished search.
void fill(Cache& cache, int count = 3);
void put_one(Cache& cache, const Task& task, const Measurement& measurement);

// A folder with a place for a cache in it.
struct Scratch {
  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "cache.db";

  [[nodiscard]] std::filesystem::path file(const std::string& name, std::string_view text) const;
  // The bytes of each file, by name.
  [[nodiscard]] std::map<std::string, std::string> files() const;
  void fill_cache(int count = 3) const;
};

// The message of the CacheError that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);

// Runs SQL on the file as another program would, and gives the last value that it returns.
std::string run_sql(const std::filesystem::path& path, const std::string& sql);

// Runs `action` in a child process, which succeeds if it returns true.
pid_t spawn(const std::function<bool()>& action);
bool succeeded(pid_t child);

}  // namespace tuner::storage::test
