#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/cache.hpp"
#include "tuner/language/template.hpp"
#include "tuner/results/tuning_result.hpp"

namespace tuner {

// Whether today's `require` lines allow it at a size that was tuned earlier.
bool is_allowed(const Template& kt, const Scope& scope, const Problem& problem,
                const Configuration& configuration);

// The measurement, if it shows a fault of its configuration that still stands.
std::optional<Evaluation> standing_fault(const storage::Cache& cache, const Template& kt,
                                         const storage::Task& task,
                                         const storage::Measurement& measurement);

// What a run found out against a configuration. It outlasts that run's verdict.
struct KnownFault {
  Configuration configuration;
  Problem problem;
  bool only_elsewhere;             // It was right at `problem` itself.
  std::string text;                // "is wrong: …"
  std::optional<SizeRange> range;  // With `only_elsewhere`: it was right over this too.
  bool only_there = false;         // A check found it at a size that was not being tuned.
  std::string reference_key;       // Of the function that found it, if one did.

  [[nodiscard]] bool spares(const Problem& asked) const {
    if (only_there) return asked != problem;
    return only_elsewhere && (asked == problem || (range && range->contains(asked.sizes)));
  }
};

// For a device that has no verdict to serve, and would therefore run the default.
std::vector<KnownFault> known_faults(const storage::Cache& cache, const Template& kt,
                                     const std::string& source_key, const std::string& device_key,
                                     const std::vector<Literal>& fixed);

// What has come to light, since they were stored, about the verdicts of one source on one device.
class LaterFailures {
 public:
  LaterFailures(const storage::Cache& cache, const Template& kt) : cache_(cache), kt_(kt) {}

  // Limits the verdict to its tuned size if it was found wrong at another, or if a `require` has
  // been loosened since it was checked. Returns false if it was found wrong at its own.
  bool restrict_verdict(const storage::Task& task, const Scope& scope, Verdict& verdict);
  // A size at which the winner of a new verdict has failed, and that would limit it so.
  std::optional<Problem> failure_of_winner(const storage::Task& task, const Scope& scope,
                                           const Verdict& verdict);

 private:
  struct Failure {
    Problem problem;
    std::string data_set;
    std::string data_digest;
    std::int64_t measured_at;
    std::string reference_key;
    bool only_there;
    std::optional<double> limit_s;  // Of a timeout.
  };

  // Of one configuration.
  struct Faults {
    std::vector<Failure> standing;
    // Overruled ones too, each with the version of its checks.
    std::multimap<std::string, std::pair<storage::Task, int>> by_problem;
  };

  const Faults& faults_of(const storage::Task& task, const Configuration& configuration);
  bool has_own_fault(const storage::Task& task, const Verdict& verdict);
  std::vector<const Problem*> wrong_at(const storage::Task& task, const Scope& scope,
                                       const Verdict& verdict, const Configuration& configuration,
                                       std::optional<SizeRange>& range, bool is_stored);

  const storage::Cache& cache_;
  const Template& kt_;
  std::map<std::string, Faults> faults_;  // By params.
};

}  // namespace tuner
