#pragma once

#include <list>
#include <optional>
#include <vector>

#include "tuner/tune/checks/data_trials.hpp"
#include "tuner/tune/checks/race_checks.hpp"
#include "tuner/tune/checks/size_trials.hpp"
#include "tuner/tune/evaluator.hpp"
#include "tuner/tune/final/baseline.hpp"
#include "tuner/tune/final/interleaved_timing.hpp"
#include "tuner/tune/measurement_log.hpp"

namespace tuner {

// The stored verdict, if no result in the log could change it, and it has all that is asked
// for.
std::optional<Verdict> settled_verdict(const Job& job, const DeviceSession& session,
                                       const MeasurementLog& measurements);

// Takes the fastest configurations, the default and the standing verdict through every check and a
// longer timing. One that fails makes way for the next.
class FinalRound {
 public:
  FinalRound(const Job& job, DeviceSession& session, MeasurementLog& measurements,
             Evaluator& evaluator)
      : job_(job), session_(session), measurements_(measurements), evaluator_(evaluator) {}

  // Stores the verdict, if there is one.
  std::optional<Verdict> run();
  // The same checks for one configuration of the log, which must also be right at `edges`. It
  // stores only failures.
  std::optional<Verdict> confirm(const Configuration& configuration,
                                 std::span<const Problem> edges);
  // These three are of the last verdict.
  [[nodiscard]] bool fails_above() const { return finalists_.front().fails_above; }
  [[nodiscard]] storage::Code code() const;
  [[nodiscard]] const Variant& winner() const { return *finalists_.front().variant; }
  // Why there is none, where the variants' statuses do not say.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  struct Finalist : Candidate {
    Runnable runnable;
    Measurement measured;
    std::uint64_t worst_ulps = 0;
    double worst_error = 0;
    std::optional<ReferenceTimes> reference_times;  // Once it has led.
    double compute_share = 0;                       // Of the measured ceiling.
    bool screened = false;
    bool grown = false;
  };

  void admit_finalists();
  void admit(const Configuration& configuration, double expected_us);
  // Each of these stages returns whether every finalist came through it.
  bool screen();
  bool try_edges(std::span<const Problem> edges);
  bool time();
  bool recheck();
  bool grow();
  bool time_sustained();
  bool drop_failed();

  [[nodiscard]] bool may_reach_power_limit(const Finalist& winner) const;
  bool is_refused();
  Finalist* find_default();
  Verdict decide();
  void store(const Verdict& verdict);
  void add_counters(Verdict& verdict);

  Job job_;
  DeviceSession& session_;
  MeasurementLog& measurements_;
  Evaluator& evaluator_;
  RaceChecks race_checks_{session_, evaluator_};
  Trials trials_{job_, session_, measurements_, evaluator_,
                 std::bind_front(&RaceChecks::check_order, &race_checks_)};
  SizeTrials size_trials_{trials_};
  std::optional<DataTrials> data_trials_;
  std::list<Finalist> finalists_;
  std::optional<BaselineRun> baseline_;
  std::vector<Configuration> rejected_;
  InterleavedTiming timing_;
  std::string refusal_;
  bool first_is_chosen_ = false;
};

}  // namespace tuner
