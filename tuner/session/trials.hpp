#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tuner/session/evaluator.hpp"
#include "tuner/session/ledger.hpp"

namespace tuner {

// A configuration under check, and what it has shown so far.
struct Entrant {
  Configuration configuration;
  double expected_us = 0;
  VariantQueue::Handle variant;
  Outcome outcome;
  bool failed_at_other_size = false;
  std::size_t passes = 0;
  std::vector<Problem> passed_at;  // Besides the tuned size.
  std::vector<std::string> data_sets;
  std::vector<BlindSpot> blind_spots;  // Those that no check which it passed has closed.
  bool tuned_size_only = false;
  bool fails_above = false;  // Above the sizes that it passed at, as every other variant does.
  std::vector<std::string> warnings;
};

using Entrants = std::span<Entrant* const>;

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
  std::function<Outcome(const Entrant&, const Runnable&)> own_check;  // In place of the usual one.
};

// Runs trials, and tells a fault of some variants from one that they all share.
class Trials {
 public:
  using Test = std::function<void(Entrants)>;

  using RaceCheck = std::function<Outcome(const Configuration&, const Runnable&)>;

  Trials(const Job& job, Lab& lab, const Ledger& ledger, Evaluator& evaluator, RaceCheck race_check)
      : job_(job),
        lab_(lab),
        ledger_(ledger),
        evaluator_(evaluator),
        race_check_(std::move(race_check)) {}

  // Runs those that have not failed, and whose `require`s hold. If the oracle cannot be had there,
  // it returns nothing and changes no entrant.
  std::optional<OracleReport> run(const Trial& trial, Entrants entrants);

  // Applies `test`, and if all fail it, to a sample of the other variants. Returns whether any
  // variant has passed a test of this name. The failures are left for the caller to excuse.
  bool some_pass(const std::string& name, Entrants entrants, const Test& test,
                 bool tries_others = true);

  // The check of a variant's results, and of its reads past the end of a buffer.
  Reply check(const Runnable& runnable, bool with_overread, int rounds = 1);

  // Roughly what a trial takes at the tuned size.
  [[nodiscard]] double tuned_seconds(Entrants entrants) const;
  // What a trial takes however small it is.
  [[nodiscard]] double overhead_s() const { return overhead_s_.value_or(0); }
  // The bytes of all buffers, and the length of the longest. Throws InputError.
  [[nodiscard]] std::pair<double, double> extent_of(const Problem& problem) const;
  [[nodiscard]] bool applies(const Problem& problem, const Configuration& configuration) const;

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] Lab& lab() const { return lab_; }
  [[nodiscard]] const PreparedProblem& tuned() const { return evaluator_.prepare(); }

 private:
  [[nodiscard]] bool can_launch(const Problem& problem, const Entrant& entrant) const;
  std::optional<PreparedProblem> prepare(const Trial& trial, Entrants entrants);
  void record(const Trial& trial, const OracleReport& report, Entrant& entrant,
              Outcome outcome) const;
  Outcome check_reference(const Trial& trial, const PreparedProblem& prepared, bool is_disputed);
  std::list<Entrant> others_than(Entrants entrants);

  Job job_;
  Lab& lab_;
  const Ledger& ledger_;
  Evaluator& evaluator_;
  RaceCheck race_check_;
  std::map<std::string, Outcome> reference_outcomes_;  // By the trial's context.
  std::optional<double> overhead_s_;
  std::set<std::string> passed_;
  std::set<std::string> failed_by_all_;
};

// Those that have not failed.
std::vector<Entrant*> still_right(Entrants entrants);
// Takes their failures back.
void excuse(Entrants entrants);

}  // namespace tuner
