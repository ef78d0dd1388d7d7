#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "tuner/capture/inject/launch_reader.hpp"
#include "tuner/capture/record/records.hpp"

namespace tuner::capture {

// A process's file of records. Any thread may write to it.
class Log {
 public:
  explicit Log(const Settings& settings);

  void write(std::string_view kind, const nlohmann::json& record) const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int descriptor_;
};

// Notes each launch of the kernel that is asked for, and saves the memory round some of them.
// The caller keeps threads apart, except in is_wanted() and note_module(). Throws Error.
class Recorder {
 public:
  Recorder(const Settings& settings, const Log& log) : settings_(settings), log_(log) {}

  [[nodiscard]] bool is_wanted(const std::string& symbol);
  void note_module(std::string_view cubin);
  LaunchReader& reader() { return reader_; }

  // Returns the number of its shape, unless there are too many.
  std::optional<std::size_t> before(LaunchCall call, const std::string& symbol, bool may_wait);
  void after(bool was_launched);
  void abandon();

 private:
  struct Saved {
    std::string symbol;
    Extent grid;
    Extent block;
    double threads;
    std::vector<double> amounts;
  };

  std::optional<std::size_t> shape_of(const KernelLaunch& launch);
  [[nodiscard]] bool is_worth_saving(const KernelLaunch& launch, std::uint64_t bytes) const;
  void add_variables(CUfunction function, Snapshot& snapshot);
  void wait();

  const Settings& settings_;
  const Log& log_;
  LaunchReader reader_;
  // For the next two. It is never held in a call of the driver, which loads modules under its
  // locks.
  std::mutex names_mutex_;
  std::map<std::string, bool> wanted_;
  std::map<std::string, std::set<std::string>> variables_;  // Of the module of each wanted kernel.
  std::map<std::string, std::size_t> shapes_;
  std::set<std::size_t> considered_;
  std::uint64_t launches_ = 0;
  std::vector<Saved> saved_;
  std::uint64_t saved_bytes_ = 0;
  std::optional<Snapshot> open_;
  CUstream stream_ = nullptr;
  bool is_stuck_ = false;
};

}  // namespace tuner::capture
