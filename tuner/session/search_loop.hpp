#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "search/strategy.hpp"
#include "tuner/session/dispatcher.hpp"
#include "tuner/session/evaluator.hpp"
#include "tuner/session/ledger.hpp"
#include "tuner/session/second_look.hpp"

namespace tuner {

// Asks a strategy for configurations and takes them through compiling and measuring, with enough of
// them in flight to keep both the pool and the devices busy.
class SearchLoop {
 public:
  // `evaluator` is made when the first configuration needs it.
  SearchLoop(const Job& job, Lab& lab, const ParamSpace& space, Ledger& ledger,
             std::optional<Evaluator>& evaluator, Profile& profile);

  void run();

 private:
  struct Candidate {
    Configuration configuration;
    std::optional<search::Point> point;  // Empty if the strategy is not to hear of it.
    VariantQueue::Handle variant;
  };
  // The configurations that run in one and the same way.
  struct Twins {
    const Evaluation* measured = nullptr;
    std::vector<Candidate> waiting;
  };

  void start_strategy();
  void drain();
  void admit(Configuration configuration, std::optional<search::Point> point);
  void ask_for_more();
  [[nodiscard]] bool has_room();
  [[nodiscard]] bool out_of_time() const;
  void dispatch_compiled();
  void dispatch(Candidate candidate);
  void finish_measuring(const Dispatcher::Measured& measured);
  const Evaluation& conclude(const Candidate& candidate, Evaluation evaluation);
  void take_second_look();

  [[nodiscard]] std::size_t in_flight() const { return admitted_ - concluded_; }
  [[nodiscard]] double remaining() const;
  [[nodiscard]] std::optional<double> seconds_for(double configurations) const;
  [[nodiscard]] bool rest_is_quick() const;
  void report_progress();

  Job job_;
  Lab& lab_;
  const TuneOptions& options_;
  const ParamSpace& space_;
  Ledger& ledger_;
  std::optional<Evaluator>& evaluator_;
  Profile& profile_;
  std::optional<search::Point> default_point_;  // Empty if --param leaves it out.
  std::unique_ptr<search::Strategy> strategy_;
  std::span<const Configuration> outdated_;  // Those of the ledger that are yet to be admitted.
  std::list<Candidate> compiling_;
  std::unordered_map<std::string, Twins> twins_;
  Dispatcher dispatcher_;
  SecondLook second_look_;
  std::size_t admitted_ = 0;
  std::size_t concluded_ = 0;
  bool awaits_default_ = false;
  double distinct_sources_ = 1;  // At most.
  Stopwatch stopwatch_;
};

}  // namespace tuner
