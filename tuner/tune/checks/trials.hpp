#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tuner/support/stopwatch.hpp"
#include "tuner/tune/evaluator.hpp"
#include "tuner/tune/measurement_log.hpp"

namespace tuner {

// A configuration under check, and what it has shown so far.
struct Candidate {
  Configuration configuration;
  double expected_us = 0;
  VariantQueue::Handle variant;
  Outcome outcome;
  bool failed_at_other_size = false;
  std::optional<Problem> failed_on;  // If that has another data set.
  std::size_t passes = 0;
  std::vector<Problem> passed_at;  // Besides the tuned size.
  std::vector<std::string> data_sets;
  std::vector<BlindSpot> blind_spots;  // Those that no check which it passed has closed.
  bool tuned_size_only = false;
  bool fails_above = false;  // Above the sizes that it passed at, as every other variant does.
  std::vector<std::string> warnings;
};

using Candidates = std::span<Candidate* const>;

// One check beside that of the tuned problem.
struct Trial {
  Problem problem;
  Conditions conditions;
  std::string context;  // What a failure's message starts with.
  bool checks_overread = false;
  // By the template. If not, a variant that cannot be launched and an oracle that fails are no
  // fault.
  bool is_asked_for = false;
  double expected_s = 0;        // If it is longer than the tuned problem takes.
  bool stops_at_crash = false;  // While none has passed, since each crash costs a restart.
  std::function<Outcome(const Candidate&, const Runnable&)>
      own_check;  // In place of the usual one.
};

// Leaves out the waits for the GPU, so that other tunings do not cut the checks short.
class TrialClock {
 public:
  explicit TrialClock(const DeviceClient& client)
      : client_(client), waited_before_(client.seconds_waited()) {}

  [[nodiscard]] double seconds() const {
    return std::max(stopwatch_.seconds() - (client_.seconds_waited() - waited_before_), 0.0);
  }

 private:
  const DeviceClient& client_;
  double waited_before_;
  Stopwatch stopwatch_;
};

// Runs trials, and tells a fault of some variants from one that they all share.
class Trials {
 public:
  using Test = std::function<void(Candidates)>;

  using RaceCheck = std::function<Outcome(const Configuration&, const Runnable&)>;

  Trials(const Job& job, DeviceSession& session, MeasurementLog& measurements, Evaluator& evaluator,
         RaceCheck race_check)
      : job_(job),
        session_(session),
        measurements_(measurements),
        evaluator_(evaluator),
        race_check_(std::move(race_check)) {}

  // Runs those that have not failed, and whose `require`s hold. If the oracle cannot be had there,
  // it returns nothing and changes no candidate.
  std::optional<OracleReport> run(const Trial& trial, Candidates candidates);

  // Applies `test`, and if all fail it, to a sample of the other variants. Returns whether any
  // variant has passed a test of this name. The failures are left for the caller to excuse.
  bool some_pass(const std::string& name, Candidates candidates, const Test& test,
                 bool tries_others = true);

  // The check of a variant's results, and of its reads past the end of a buffer.
  Reply check(const Runnable& runnable, bool with_overread, int rounds = 1);

  // Roughly what a trial takes at the tuned size.
  [[nodiscard]] double tuned_seconds(Candidates candidates) const;
  // What a trial takes however small it is.
  [[nodiscard]] double overhead_s() const { return overhead_s_.value_or(0); }
  // The bytes of all buffers, and the length of the longest. Throws InputError.
  [[nodiscard]] std::pair<double, double> extent_of(const Problem& problem) const;
  [[nodiscard]] bool applies(const Problem& problem, const Configuration& configuration) const;
  [[nodiscard]] bool can_launch(const Problem& problem, const Candidate& candidate) const;

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const MeasurementLog& measurements() const { return measurements_; }
  [[nodiscard]] DeviceSession& session() const { return session_; }
  [[nodiscard]] const PreparedProblem& tuned() const { return evaluator_.prepare(); }

 private:
  std::optional<PreparedProblem> prepare(const Trial& trial, Candidates candidates);
  void record(const Trial& trial, const OracleReport& report, Candidate& candidate,
              Outcome outcome) const;
  Outcome check_reference(const Trial& trial, const PreparedProblem& prepared, bool is_disputed);
  std::list<Candidate> others_than(Candidates candidates);

  Job job_;
  DeviceSession& session_;
  MeasurementLog& measurements_;
  Evaluator& evaluator_;
  RaceCheck race_check_;
  std::map<std::string, Outcome> reference_outcomes_;  // By the trial's context.
  std::optional<double> overhead_s_;
  std::set<std::string> passed_;
  std::set<std::string> failed_by_all_;
};

// Those that have not failed.
std::vector<Candidate*> still_right(Candidates candidates);
// Takes their failures back.
void excuse(Candidates candidates);
// The same for failures at another size, after which they serve only the tuned one.
void keep_to_tuned_size(Candidates candidates);

}  // namespace tuner
