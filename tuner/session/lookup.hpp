#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/session/tune.hpp"
#include "tuner/session/verdict.hpp"

namespace tuner {

// The sum of |log ratio| over the sizes.
double distance_between(const Problem& one, const Problem& other);

// The verdicts that the cache holds for one version of a template on one device.
class Verdicts {
 public:
  struct Entry {
    storage::Task task;
    Problem problem;
    Verdict verdict;
    storage::Code code;  // Empty unless it was asked for.
  };
  // What to run at some size.
  struct Miss {
    std::string text;               // Why no verdict applies, and what would change that.
    bool is_outside_range = false;  // One would, but for its range.
  };
  struct Choice {
    const Entry& entry;  // The nearest, if it is the default that applies.
    bool is_default;
    Miss miss;  // For the default.

    [[nodiscard]] const Configuration& configuration() const {
      return is_default ? entry.verdict.baseline.configuration : entry.verdict.configuration;
    }
    [[nodiscard]] const Interface& interface() const {
      return is_default ? entry.verdict.baseline.interface : entry.verdict.interface;
    }
    [[nodiscard]] const std::optional<SizeRange>& range() const {
      return is_default ? entry.verdict.baseline.range : entry.verdict.range;
    }
  };

  enum class Reading { verdicts, code_too };

  // With no `cold_l2`, cold ones if there are any; with no `objective`, those for time if there are
  // any. Throws NoResult, saying why, if there is none.
  Verdicts(const storage::Cache& cache, const Template& kt, const std::string& source_key,
           const storage::Device& device, std::optional<bool> cold_l2,
           Reading reading = Reading::verdicts, std::optional<Objective> objective = {});

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::vector<Problem> problems(const Overrides& overrides) const;
  // In the order that settles ties: by the product of the sizes, then by the first that differs.
  [[nodiscard]] std::vector<const Entry*> larger_first() const;

  // The nearest verdict that applies at `problem`, else the default, of those that `allows` takes.
  // Throws NoResult, or the InputError that ruled them out.
  [[nodiscard]] Choice choose(const Problem& problem,
                              const std::function<bool(const Choice&)>& allows = {}) const;

 private:
  enum class Obstacle { none, failed, other_size, requirement, unlaunchable, idle, range };

  [[nodiscard]] Scope scope_of(const Entry& entry) const;
  [[nodiscard]] bool is_current(const Entry& entry, bool cold_l2) const;
  [[nodiscard]] Obstacle obstacle(const Choice& choice, const Problem& problem) const;
  [[nodiscard]] Miss nearest_miss(std::span<const Entry* const> rows, bool of_default,
                                  const Problem& problem) const;
  [[nodiscard]] std::string explain(Obstacle reason, const Choice& choice,
                                    const Problem& problem) const;

  const Template& kt_;
  DeviceInfo device_;
  std::vector<Entry> entries_;
};

// The stored devices with results for the template.
std::vector<storage::Device> devices_with(const storage::Cache& cache,
                                          const std::string& template_name);

// The stored device with that name, or that part of a name, among those with results for the
// template. Throws NoResult if there is none, and InputError if there are several.
storage::Device stored_device(const storage::Cache& cache, const std::string& template_name,
                              std::string_view name);

}  // namespace tuner
