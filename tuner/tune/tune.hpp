#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/results/observer.hpp"
#include "tuner/results/tuning_result.hpp"
#include "tuner/workers/compile/compile_options.hpp"

namespace tuner {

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
  std::optional<std::size_t> variants;  // The most that a rule may have. It asks for one.
  bool counters = false;
  CompileOptions compile;
  bool exits_after = false;  // The process does, so it need not wait for a GPU's worker to die.
};

// Tunes each problem of the template on one device, and hands over each result as it is reached.
// Sizes with ranges get a rule instead: see tune_rule().
// Throws InputError, Unavailable and CacheError.
void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options,
          const Observer& observer, const std::function<void(TuningResult)>& on_result);

// The same for each group of devices in turn, in place of `options.device`.
struct ComputeResources;
void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options,
          ComputeResources resources, const Observer& observer,
          const std::function<void(TuningResult)>& on_result);

}  // namespace tuner
