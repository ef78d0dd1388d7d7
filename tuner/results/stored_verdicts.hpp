#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/results/verdict.hpp"

namespace tuner {

struct StoredVerdict {
  storage::Task task;
  Problem problem;
  Verdict verdict;
  storage::Code code;  // Empty unless it was asked for.

  // Evaluates what does not use params or resident_blocks. It refers to this.
  [[nodiscard]] Scope scope(const DeviceInfo& device) const;
};

// A rule as it stands: a variant that was found wrong since no longer serves.
struct StoredRule {
  std::shared_ptr<const Rule> rule;
  std::vector<Literal> fixed;
  std::vector<bool> serves;  // For each variant.
};

// Notes the verdict with its rule, if it has one.
void add_variant(std::vector<StoredRule>& rules, const Problem& problem, const Verdict& verdict);

struct VerdictFilter {
  std::optional<bool> cold_l2;         // Without it, cold ones if there are any.
  std::optional<Objective> objective;  // Without it, those for time if there are any.
  bool with_code = false;
};

// Those that the cache holds for one version of a template on one device, and that still stand.
// Throws NoResult, saying why, if there is none.
std::vector<StoredVerdict> stored_verdicts(const storage::Cache& cache, const Template& kt,
                                           const std::string& source_key,
                                           const storage::Device& device,
                                           const VerdictFilter& filter);

// The sum of |log ratio| over the sizes.
double distance_between(const Problem& one, const Problem& other);

// The stored devices with results for the template.
std::vector<storage::Device> devices_with(const storage::Cache& cache,
                                          const std::string& template_name);

// The stored device with that name, or that part of a name, among those with results for the
// template. Throws NoResult if there is none, and InputError if there are several.
storage::Device stored_device(const storage::Cache& cache, const std::string& template_name,
                              std::string_view name);

}  // namespace tuner
