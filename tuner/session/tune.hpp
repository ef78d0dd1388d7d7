#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/session/results.hpp"

namespace tuner {

struct CompileOptions {
  std::filesystem::path worker_program;  // A `tuner` executable.
  std::size_t jobs = 0;                  // 0 for one on each core.
  double timeout_s = 60;
};

// What decides among the finalists.
enum class Objective { time, energy };

struct TuneOptions {
  std::string device;  // "cpu" or a GPU's number; empty for GPU 0 if there is one, else the CPU.
  Overrides overrides;
  search::Kind strategy = search::Kind::automatic;
  std::optional<std::uint64_t> budget_configurations;
  std::optional<double> budget_s;
  std::uint64_t seed = 0;
  std::optional<double> timeout_s;
  bool cold_l2 = true;
  bool force = false;
  bool own_gpu = false;  // No other program minds a fault. $TUNER_OWN_GPU=1 says the same.
  Objective objective = Objective::time;
  bool counters = false;
  CompileOptions compile;
  bool exits_after = false;  // The process does, so it need not wait for a GPU's worker to die.
};

struct Progress {
  enum class Stage { starting, searching, final };

  Stage stage = Stage::starting;
  std::size_t done = 0;
  std::size_t failed = 0;
  std::optional<double> total;  // Empty if the search decides for itself when to stop.
  std::optional<double> seconds_left;
  const Evaluation* best = nullptr;
};

struct Observer {
  // Called many times a second. It may throw to stop the work, with all that is finished stored.
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
  std::function<void(std::string_view)> on_notice = [](std::string_view) {};
};

// Tunes each problem of the template on one device, and hands over each result as it is reached.
// Throws InputError, Unavailable and CacheError.
void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options,
          const Observer& observer, const std::function<void(TuningResult)>& on_result);

// The same for each team of a fleet in turn, in place of `options.device`.
struct Fleet;
void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options, Fleet fleet,
          const Observer& observer, const std::function<void(TuningResult)>& on_result);

}  // namespace tuner
