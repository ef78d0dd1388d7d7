#pragma once

#include <list>
#include <optional>
#include <vector>

#include "tuner/session/evaluator.hpp"
#include "tuner/session/ledger.hpp"
#include "tuner/session/race.hpp"
#include "tuner/session/race_checks.hpp"

namespace tuner {

// The stored verdict, if no result in the ledger could change it, and it has all that is asked
// for.
std::optional<Verdict> settled_verdict(const Job& job, const Lab& lab, const Ledger& ledger);

// Takes the fastest configurations, the default and the standing verdict through every check and a
// longer timing. One that fails makes way for the next.
class Final {
 public:
  Final(const Job& job, Lab& lab, Ledger& ledger, Evaluator& evaluator)
      : job_(job), lab_(lab), ledger_(ledger), evaluator_(evaluator) {}

  // Stores the verdict, if there is one.
  std::optional<Verdict> run();

 private:
  struct Finalist {
    Configuration configuration;
    double expected_us = 0;
    VariantQueue::Handle variant;
    Runnable runnable;
    Timing timing;
    Energy energy;  // Zero unless it is the objective.
    std::uint64_t worst_ulps = 0;
    std::vector<Problem> verified_at;
    bool screened = false;
    bool failed_at_other_size = false;
    Outcome outcome;
  };

  void admit_field();
  void admit(const Configuration& configuration, double expected_us);
  // Each of these stages returns whether every finalist came through it.
  bool screen();
  bool time();
  bool recheck();
  bool drop_failed();

  void verify_at(const Problem& problem, std::span<Finalist* const> finalists, bool is_odd_size);
  Outcome check_thoroughly(const Runnable& runnable);
  Outcome check_overread(const Runnable& runnable);
  void try_odd_sizes(Finalist& winner, Finalist* baseline, Verdict& verdict);
  Verdict decide();
  void store(const Verdict& verdict);
  void add_counters(Verdict& verdict);

  Job job_;
  Lab& lab_;
  Ledger& ledger_;
  Evaluator& evaluator_;
  RaceChecks race_checks_{lab_, evaluator_};
  std::list<Finalist> field_;
  std::vector<Configuration> rejected_;
  Race race_;
  std::vector<std::string> warnings_;
};

}  // namespace tuner
