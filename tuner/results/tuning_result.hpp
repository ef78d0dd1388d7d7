#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/strategy.hpp"
#include "tuner/planning/device_info.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/results/status.hpp"
#include "tuner/results/verdict.hpp"

namespace tuner {

// The largest of each among a variant's kernels.
struct Resources {
  std::int64_t registers = 0;
  std::int64_t spill_bytes = 0;
  std::int64_t shared_bytes = 0;
};

Resources resources_of(const Interface& interface);

// What became of one configuration.
struct Evaluation {
  Configuration configuration;
  Outcome outcome;
  std::optional<double> search_us;
  std::optional<double> final_us;
  Resources resources;
  std::string run_digest;  // Equal for configurations that run the same code in the same way.
  // For a failure at a `verify` size: the `require` lines that let it run there.
  std::optional<std::vector<std::string>> size_requirements;
  std::string data_set;  // The name of the one that it ran on, if any.

  [[nodiscard]] std::optional<double> time_us() const { return final_us ? final_us : search_us; }
};

// Where the time went, in seconds.
struct Profile {
  // One after the other.
  double starting = 0;   // The device's driver, and the cache.
  double preparing = 0;  // Its context, the oracle and the data.
  double searching = 0;
  double final = 0;
  // Side by side, within those.
  double compiling = 0;  // Summed over the processes.
  double checking = 0;
  double timing = 0;
  double choosing = 0;
  double storing = 0;

  std::size_t compiles = 0;
  std::size_t variants_compiled = 0;
  std::size_t duplicates = 0;  // Configurations that ran the same as one already measured.
  std::size_t restarts = 0;
};

// What one device did for a search.
struct Contribution {
  std::optional<int> rank;  // Under MPI.
  std::string device;       // "cpu", or the GPU's number there.
  std::string uuid;
  std::size_t measured = 0;
  bool held_final = false;
};

struct CheckedVariant {
  Configuration configuration;
  Outcome outcome;
  std::optional<Resources> resources;  // Empty if it did not compile.
  std::optional<Occupancy> occupancy;  // The lowest among its launches.
  bool is_from_nvcc = false;
};

struct CheckResult {
  std::string arch;
  Problem problem;
  search::Count space;
  std::vector<CheckedVariant> variants;  // The default first.
};

// One problem on one model of device.
struct TuningResult {
  DeviceInfo device;
  Problem problem;
  search::Count space;
  search::Kind strategy = search::Kind::automatic;
  std::size_t measured = 0;
  std::size_t reused = 0;
  std::vector<Evaluation> evaluations;
  std::optional<Verdict> verdict;
  std::string refusal;  // Why there is none, where the variants' statuses do not say.
  Profile profile;
  std::vector<Contribution> contributions;
};

}  // namespace tuner
