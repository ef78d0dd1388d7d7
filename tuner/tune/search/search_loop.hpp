#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "search/strategy.hpp"
#include "tuner/tune/evaluator.hpp"
#include "tuner/tune/measurement_log.hpp"
#include "tuner/tune/search/dispatcher.hpp"
#include "tuner/tune/search/retime_queue.hpp"

namespace tuner {

// How far one search goes.
struct SearchPlan {
  search::Kind strategy = search::Kind::automatic;
  std::optional<std::uint64_t> budget_configurations;  // With those that are known already.
  std::optional<double> budget_s;
  std::vector<Configuration> first;  // Before the strategy's. One that has a time gets another.
};

// Asks a strategy for configurations and takes them through compiling and measuring, with enough of
// them in flight to keep both the pool and the devices busy.
class SearchLoop {
 public:
  // `evaluator` is made when the first configuration needs it. With no plan, the options give it.
  SearchLoop(const Job& job, DeviceSession& session, const ParamSpace& space,
             MeasurementLog& measurements, std::optional<Evaluator>& evaluator, Profile& profile,
             std::optional<SearchPlan> plan = {});

  void run();

 private:
  struct Candidate {
    Configuration configuration;
    std::optional<search::Point> point;  // Empty if the strategy is not to hear of it.
    VariantQueue::Handle variant;        // Null if there is a refusal.
    Outcome refusal;

    [[nodiscard]] bool is_compiling() const {
      return variant && variant->state == Variant::State::compiling;
    }
  };
  // The configurations that run in one and the same way.
  struct Duplicates {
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
  void anticipate_final();
  void retime();

  [[nodiscard]] std::size_t in_flight() const { return admitted_ - concluded_; }
  [[nodiscard]] double remaining() const;
  [[nodiscard]] std::optional<double> seconds_for(double configurations) const;
  [[nodiscard]] double seconds_to_measure() const;
  [[nodiscard]] double seconds_to_try(const search::Point& point) const;
  [[nodiscard]] bool rest_is_quick() const;
  void report_progress();

  Job job_;
  DeviceSession& session_;
  bool precedes_final_;
  SearchPlan plan_;
  const ParamSpace& space_;
  MeasurementLog& measurements_;
  std::optional<Evaluator>& evaluator_;
  Profile& profile_;
  Profile before_ = profile_;                   // The searches of a rule share one.
  std::optional<search::Point> default_point_;  // Empty if --param leaves it out.
  std::unique_ptr<search::Strategy> strategy_;
  std::span<const Configuration>
      due_;  // Those of the plan and the log that are yet to be admitted.
  std::list<Candidate> compiling_;
  std::unordered_map<std::string, Duplicates> duplicates_;
  Dispatcher dispatcher_;
  RetimeQueue retime_queue_;
  std::size_t admitted_ = 0;
  std::size_t concluded_ = 0;
  bool awaits_default_ = false;
  bool has_no_more_ = false;  // So the strategy said, when it was last asked.
  std::size_t anticipated_at_ = 0;
  double distinct_sources_ = 1;  // At most.
  Stopwatch stopwatch_;
};

}  // namespace tuner
