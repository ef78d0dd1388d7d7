#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "storage/cache.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/tune/evaluator.hpp"

namespace tuner {

// What is known of one task's configurations, in memory and in the cache.
class MeasurementLog {
 public:
  // Takes up the stored results that still hold, as far as the budget goes, unless --force is
  // given. On a revisit within one run, it takes them all. `task` is that of the search, whatever
  // the objective.
  MeasurementLog(const Job& job, const DeviceSession& session, const ParamSpace& space,
                 storage::Cache& cache, storage::Task task, Profile& profile,
                 bool is_revisit = false);

  // Adds or replaces an evaluation, and stores it unless the machine is to blame for it. A
  // configuration that was once seen to be wrong stays so, and that is what is returned.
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

  // Those besides the default that are to be measured again, the fastest first: earlier checks
  // judged them, or they passed here but have been seen to fail since.
  [[nodiscard]] const std::vector<Configuration>& outdated() const { return outdated_; }

  // The stored verdict for this objective, if the template still allows it and it has no fault.
  [[nodiscard]] std::optional<Verdict> standing_verdict() const;
  // Removes the stored verdict of either objective, so that no merge brings it back. For a run that
  // refuses to give one.
  void withdraw_verdict();
  // Stores the failure of a standing verdict, which need not be among the evaluations.
  void record_failure(const Configuration& configuration, Outcome outcome,
                      bool at_other_size = false);
  // The same for a failure on the data set of `other`.
  void record_failure_on(const Problem& other, const Configuration& configuration,
                         const Outcome& outcome);
  // Notes a failure at the size where a check found it, for whatever may come to serve that size.
  void record_failure_at(const Problem& other, const Configuration& configuration,
                         const Outcome& outcome);
  // The problems with such a note, from any run.
  [[nodiscard]] std::vector<Problem> problems_with_failures() const;

  [[nodiscard]] storage::Cache& cache() const { return cache_; }
  [[nodiscard]] const storage::Task& task() const { return task_; }

 private:
  [[nodiscard]] bool still_holds(const storage::Measurement& record) const;
  [[nodiscard]] bool is_outdated(const storage::Measurement& record,
                                 const Evaluation& evaluation) const;
  void load(bool is_revisit);
  void load_faults(std::span<const storage::Measurement> records);
  void note_fault(const Evaluation& fault);
  [[nodiscard]] const Evaluation* fault_of(const Evaluation& evaluation) const;
  Evaluation& remember(Evaluation evaluation);
  void store(const Evaluation& evaluation);
  void store_failure(const Evaluation& failed);
  void withdraw_if_won(const storage::Task& task, const std::string& params);

  Job job_;
  const DeviceSession& session_;
  const ParamSpace& space_;
  storage::Cache& cache_;
  storage::Task task_;
  storage::Task verdict_task_;
  Profile& profile_;
  std::deque<Evaluation> evaluations_;
  std::unordered_map<std::string, Evaluation*> index_;
  // By configuration, and also by run, where the fault showed at the tuned size.
  std::unordered_map<std::string, Evaluation> faults_;
  std::unordered_map<std::string, Outcome> other_data_faults_;  // Never stored under this task.
  std::vector<Configuration> outdated_;
  const Evaluation* best_ = nullptr;
  std::size_t reused_ = 0;
  std::size_t failed_ = 0;
  bool all_stored_ = true;
};

}  // namespace tuner
