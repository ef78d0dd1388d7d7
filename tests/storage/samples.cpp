#include "tests/storage/samples.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace tuner::storage::test {
namespace fs = std::filesystem;
namespace {

constexpr std::int64_t noon = 1767268800;  // Of 1 January 2026.

std::string params(int block) { return fmt::format(R"({{"BLOCK":{},"ALIGN":true}})", block); }

}  // namespace

Device sample_device(const std::string& key) {
  return {key, "NVIDIA " + key, R"({"sm_count":132,"arch":90})", noon};
}

Source sample_source(const std::string& key, const std::string& name) {
  return {name,
          key,
          "/kernels/" + name + ".kt",
          {{name + ".kt", "// " + key + "\r\n__global__ void k() {}\n"}, {"tile.cuh", "// é"}},
          noon};
}

Task sample_task(int n, const std::string& source_key) {
  return {"copy", source_key, "h100", fmt::format(R"({{"n":{},"T":"float"}})", n),
          R"({"l2":"cold"})"};
}

Measurement sample_measurement(int block) {
  return {.params = params(block),
          .status = "ok",
          .time_us = 100.0 + block,
          .toolchain = "driver 13.0",
          .details = R"({"registers":12})",
          .measured_at = noon};
}

Verdict sample_verdict(int block) {
  return {params(block), 100.0 + block, "driver 13.0", R"({"noise":0.002})", noon};
}

Code sample_code() { return {std::string("\177ELF\0\xff", 6), ".version 9.0\n.target sm_90\n"}; }

void prepare(Cache& cache) {
  cache.put(sample_device());
  cache.put(sample_source());
}

void fill(Cache& cache, int count) {
  prepare(cache);
  std::vector<Measurement> measurements;
  measurements.reserve(count);
  for (int block = 0; block < count; ++block) measurements.push_back(sample_measurement(block));
  cache.put(sample_task(), sample_verdict(0), sample_code(), measurements);
  cache.put_finished_search(sample_task(), "exhaustive");
}

void put_one(Cache& cache, const Task& task, const Measurement& measurement) {
  cache.put(task, {&measurement, 1});
}

fs::path Scratch::file(const std::string& name, std::string_view text) const {
  write_file(folder.path() / name, text);
  return folder.path() / name;
}

std::map<std::string, std::string> Scratch::files() const {
  std::map<std::string, std::string> contents;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    contents[entry.path().filename()] = entry.is_regular_file() ? read_file(entry, 1 << 30) : "";
  }
  return contents;
}

void Scratch::fill_cache(int count) const {
  Cache cache(path, writing);
  fill(cache, count);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const CacheError& error) {
    return error.what();
  }
  return {};
}

std::string run_sql(const fs::path& path, const std::string& sql) {
  std::string last;
  const auto keep = [](void* target, int, char** values, char**) {
    *static_cast<std::string*>(target) = values[0];
    return 0;
  };
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  const int status = sqlite3_exec(database, sql.c_str(), keep, &last, nullptr);
  sqlite3_close(database);
  if (status != SQLITE_OK) throw std::runtime_error(sql + ": " + sqlite3_errstr(status));
  return last;
}

pid_t spawn(const std::function<bool()>& action) {
  const pid_t child = ::fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child > 0) return child;
  try {
    ::_exit(action() ? 0 : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "in a child process: %s\n", error.what());
    ::_exit(1);
  }
}

bool succeeded(pid_t child) {
  int status = 0;
  return ::waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace tuner::storage::test
