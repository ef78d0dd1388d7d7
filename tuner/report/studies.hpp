#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/language/problems.hpp"
#include "tuner/results/stored_verdicts.hpp"
#include "tuner/results/tuning_result.hpp"

namespace tuner::report {

// All that is stored of one problem on one device, timed in one way.
struct Study {
  DeviceInfo device;
  Problem problem;
  bool cold_l2 = true;
  std::vector<Evaluation> evaluations;    // In the order first measured.
  std::vector<std::int64_t> measured_at;  // Of each, in seconds since 1970.
  bool order_is_lost = false;             // A dump, and so a merge, sorts them by their params.
  std::optional<StoredVerdict> winner;    // If there is a verdict that `query` would serve.
  std::optional<StoredRule> rule;  // The winner's, or with no winner the one that serves here.

  [[nodiscard]] std::string_view l2() const { return cold_l2 ? "cold" : "warm"; }
};

struct Selection {
  std::optional<storage::Device> device;
  Overrides problems;
  std::optional<bool> cold_l2;
  std::optional<Objective> objective;
};

// Those of this version of the template, by device and then by size. Throws NoResult if none.
std::vector<Study> find_studies(const storage::Cache& cache, const Template& kt,
                                const std::string& source_key, const Selection& selection);

// "n=1024 on NVIDIA H100, warm L2".
std::string describe(const Template& kt, const Study& study);

// Empty for a failure, even one that was timed before it failed.
std::optional<double> right_time_us(const Evaluation& evaluation);
// Whether its registers and its like are known: it was compiled, and for a GPU.
bool has_resources(const Study& study, const Evaluation& evaluation);

// "2025-03-01T12:00:00Z".
std::string timestamp(std::int64_t seconds);

}  // namespace tuner::report
