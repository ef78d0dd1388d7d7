#pragma once

#include <functional>
#include <memory>

#include "tuner/language/problems.hpp"
#include "tuner/results/stored_verdicts.hpp"

namespace tuner {

// What may run on one model of device, and at which sizes. `query` prints its rows, `export` writes
// them as constants, and libtuner loads them.
class KernelTable {
 public:
  struct Row : launch::BasicRow<launch::Owned> {
    std::shared_ptr<const StoredVerdict> stored;  // Of a default, the one that it was checked with.
    bool has_machine_code = false;                // If not, its code is the stored PTX.
    std::size_t alignment = 1;                    // That the caller's buffers need.

    [[nodiscard]] const Configuration& configuration() const;
    [[nodiscard]] const Interface& interface() const;
    [[nodiscard]] const std::optional<SizeRange>& checked_range() const;
    [[nodiscard]] const std::string& image() const;
  };
  struct Miss {
    std::string text;               // Why no verdict applies, and what would change that.
    bool is_outside_range = false;  // One would, but for its range.
  };
  struct Choice {
    Problem problem;
    const Row& row;
    Miss miss;  // For a default.
  };

  // A portable table has only the defaults, for any GPU that was not tuned.
  KernelTable(const Template& kt, const storage::Device& device,
              std::vector<StoredVerdict> verdicts, bool is_portable = false);
  // Throws NoResult, as stored_verdicts() does.
  KernelTable(const storage::Cache& cache, const Template& kt, const std::string& source_key,
              const storage::Device& device, const VerdictFilter& filter)
      : KernelTable(kt, device, stored_verdicts(cache, kt, source_key, device, filter)) {}

  [[nodiscard]] const Template& kt() const { return *kt_; }
  [[nodiscard]] const storage::Device& record() const { return record_; }
  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] bool is_portable() const { return is_portable_; }
  // The verdicts, then the defaults that passed their checks. Of each, single sizes come first, the
  // larger before the smaller, and then the variants of rules.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] std::span<const Row> verdict_rows() const;
  [[nodiscard]] std::vector<Problem> problems(const Overrides& overrides) const;
  [[nodiscard]] std::vector<StoredRule> rules() const;
  // It refers to its arguments and to this.
  [[nodiscard]] Lowering lowering_of(const Row& row, const Problem& problem) const;

  // The nearest verdict that applies at `problem`, else the default, of those that `allows` takes.
  // Throws NoResult, or the InputError that ruled them out.
  [[nodiscard]] Choice choose(const Problem& problem,
                              const std::function<bool(const Row&)>& allows = {}) const;

 private:
  void add_row(std::shared_ptr<const StoredVerdict> stored, bool is_default);
  [[nodiscard]] std::vector<Problem> problems_in_ranges(const Overrides& overrides) const;
  [[nodiscard]] launch::Fault fault_of(const Row& row, const Problem& problem) const;
  [[nodiscard]] Miss nearest_miss(std::span<const Row* const> rows, const Problem& problem) const;
  [[nodiscard]] std::string explain(launch::Fault fault, const Row& row,
                                    const Problem& problem) const;

  const Template* kt_;
  storage::Device record_;
  DeviceInfo device_;
  bool is_portable_;
  std::vector<Row> rows_;
};

}  // namespace tuner
