#pragma once

#include <list>
#include <optional>
#include <vector>

#include "tuner/session/data_trials.hpp"
#include "tuner/session/evaluator.hpp"
#include "tuner/session/ledger.hpp"
#include "tuner/session/race.hpp"
#include "tuner/session/race_checks.hpp"
#include "tuner/session/size_trials.hpp"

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
  // Why there is none, where the variants' statuses do not say.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

 private:
  struct Finalist : Entrant {
    Runnable runnable;
    Timing timing;
    Energy energy;  // Zero unless it is the objective.
    std::uint64_t worst_ulps = 0;
    double worst_error = 0;
    std::optional<Yardsticks> yardsticks;  // Once it has led.
    bool screened = false;
    bool grown = false;
  };

  void admit_field();
  void admit(const Configuration& configuration, double expected_us);
  // Each of these stages returns whether every finalist came through it.
  bool screen();
  bool time();
  bool recheck();
  bool grow();
  bool drop_failed();

  bool is_refused();
  Finalist* find_default();
  Verdict decide();
  void store(const Verdict& verdict);
  void add_counters(Verdict& verdict);

  Job job_;
  Lab& lab_;
  Ledger& ledger_;
  Evaluator& evaluator_;
  RaceChecks race_checks_{lab_, evaluator_};
  Trials trials_{job_, lab_, ledger_, evaluator_,
                 std::bind_front(&RaceChecks::check_order, &race_checks_)};
  SizeTrials size_trials_{trials_};
  std::optional<DataTrials> data_trials_;
  std::list<Finalist> field_;
  std::vector<Configuration> rejected_;
  Race race_;
  std::string refusal_;
};

}  // namespace tuner
