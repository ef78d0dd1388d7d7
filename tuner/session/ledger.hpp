#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "storage/cache.hpp"
#include "tuner/session/evaluator.hpp"
#include "tuner/session/param_space.hpp"

namespace tuner {

// What is known of one task's configurations, in memory and in the cache.
class Ledger {
 public:
  // Takes up the stored results that still hold, as far as the budget goes, unless --force is
  // given.
  Ledger(const Job& job, const Lab& lab, const ParamSpace& space, storage::Cache& cache,
         storage::Task task, Profile& profile);

  // Adds or replaces an evaluation, and stores it unless the machine is to blame for it.
  const Evaluation& record(Evaluation evaluation);
  // Stores a verdict together with its finalists' new times.
  void record(const Verdict& verdict, const storage::Code& code);

  [[nodiscard]] const Evaluation* find(const Configuration& configuration) const;
  // In the order first measured. Their addresses do not change.
  [[nodiscard]] const std::deque<Evaluation>& evaluations() const { return evaluations_; }
  std::vector<Evaluation> take_evaluations();
  [[nodiscard]] const Evaluation* best() const { return best_; }
  [[nodiscard]] std::size_t reused() const { return reused_; }
  [[nodiscard]] std::size_t failed() const { return failed_; }
  [[nodiscard]] bool all_stored() const { return all_stored_; }

  // The stored verdict, if the template still allows it.
  [[nodiscard]] std::optional<Verdict> standing_verdict() const;
  // Removes the stored verdict, so that no merge brings it back. For a run that refuses to give
  // one.
  void withdraw_verdict();
  // Stores the failure of a standing verdict, which need not be among the evaluations.
  void record_failure(const Configuration& configuration, Outcome outcome,
                      bool at_other_size = false);

  [[nodiscard]] storage::Cache& cache() const { return cache_; }
  [[nodiscard]] const storage::Task& task() const { return task_; }

 private:
  [[nodiscard]] bool still_holds(const storage::Measurement& record) const;
  void load();
  Evaluation& remember(Evaluation evaluation);
  void store(const Evaluation& evaluation);

  Job job_;
  const Lab& lab_;
  const ParamSpace& space_;
  storage::Cache& cache_;
  storage::Task task_;
  Profile& profile_;
  std::deque<Evaluation> evaluations_;
  std::unordered_map<std::string, Evaluation*> index_;
  const Evaluation* best_ = nullptr;
  std::size_t reused_ = 0;
  std::size_t failed_ = 0;
  bool all_stored_ = true;
};

}  // namespace tuner
