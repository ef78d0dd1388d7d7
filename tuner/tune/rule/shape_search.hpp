#pragma once

#include <optional>
#include <set>

#include "tuner/tune/rule/time_table.hpp"
#include "tuner/tune/search/search_loop.hpp"

namespace tuner {

// What the shapes of one rule have in common.
struct RuleJob {
  const Template& kt;
  DeviceSession& session;
  storage::Cache& cache;
  storage::Task task;  // Without a problem or a method.
  const Scope& scope;  // Its problem has the `fixed` values.
  const ShapeSet& shapes;
  std::optional<double> budget_s;
  std::optional<std::uint64_t> budget_configurations;

  [[nodiscard]] ShapeSet::Test where_allowed(const Configuration& configuration) const;
};

// One shape, set out on the device.
struct ShapeJob {
  ShapeJob(const RuleJob& rule, Problem shape, Profile& profile, bool is_revisit);

  Problem problem;
  Scope scope;
  Configuration defaults;
  ParamSpace space;
  Job job;
  MeasurementLog measurements;
  std::optional<Evaluator> evaluator;
};

// Searches at one shape after another within one budget, and keeps the times and the faults.
class ShapeSearch {
 public:
  static constexpr double beyond_budget = 1e6;  // As a share.

  explicit ShapeSearch(const RuleJob& job) : job_(job) {}

  // Bans what earlier runs found wrong.
  void take_known_faults();
  // With its evaluator. Only one may live at a time.
  std::unique_ptr<ShapeJob> open(const Problem& problem);
  // Measures `columns` and then up to `tries` others; or, with no number, as the strategy likes. It
  // stops when `share` of the budget is spent. Null if the device has no room for the shape.
  std::unique_ptr<ShapeJob> search(TimeTable::Row& row, const std::vector<std::size_t>& columns,
                                   std::optional<std::size_t> tries, double share);
  // The same for a shape that is set out.
  void search_on(ShapeJob& shape, TimeTable::Row& row, const std::vector<std::size_t>& columns,
                 std::optional<std::size_t> tries, double share);
  // Gives those of `columns` that have a time another try. The shorter time stands.
  void measure_again(TimeTable::Row& row, const std::vector<std::size_t>& columns);
  [[nodiscard]] bool has_spent(double share) const;
  void ban(const Configuration& configuration, const Problem& problem, const Outcome& outcome);
  void ban(const Configuration& configuration, const Problem& problem, const std::string& fault);
  void note_unserved(const Problem& problem) { unserved_.push_back(describe(job_.kt, problem)); }

  TimeTable& table() { return table_; }
  Profile& profile() { return profile_; }
  [[nodiscard]] std::size_t measured() const { return measured_; }
  [[nodiscard]] std::size_t reused() const { return reused_; }
  // Of the configurations and the shapes that were left out.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  [[nodiscard]] SearchPlan plan_for(const ShapeJob& shape, const std::vector<std::size_t>& columns,
                                    std::optional<std::size_t> tries, double share) const;
  void run(ShapeJob& shape, SearchPlan plan);
  void take_results(const ShapeJob& shape, TimeTable::Row& row);

  const RuleJob& job_;
  TimeTable table_;
  Profile profile_;
  Stopwatch stopwatch_;
  std::set<std::vector<std::int64_t>> visited_;
  std::size_t measured_ = 0;
  std::size_t reused_ = 0;
  std::vector<std::string> faults_;
  std::vector<std::string> too_large_;
  std::vector<std::string> unserved_;
};

}  // namespace tuner
