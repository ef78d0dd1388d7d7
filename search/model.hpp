#pragma once

#include <optional>
#include <vector>

#include "search/neighbourhood.hpp"
#include "search/priors.hpp"
#include "search/surrogate.hpp"
#include "search/untried.hpp"

namespace tuner::search {

// Bayesian optimisation: proposes the candidate with the highest expected improvement for its cost.
class Model final : public Strategy {
 public:
  Model(const Space& space, const Settings& settings);

  std::optional<Point> ask() override;
  void tell(const Point& point, Outcome outcome) override;

  // As ask(), but for when the surroundings of the best point have stopped giving: it takes no
  // local step, and gives more credit to what is uncertain.
  std::optional<Point> ask_to_explore();
  // As ask(), but an untried neighbour of the best point, or of one within `tolerance` of it. Empty
  // once one of those has none left, and so is known to be a local optimum.
  std::optional<Point> ask_to_confirm(double tolerance);

  // The few fastest points, the fastest first.
  [[nodiscard]] const std::vector<Observation>& leaders() const { return history_.leaders(); }

 private:
  std::optional<Point> choose(bool explores);
  void send(const Point& point);
  void extend_surrogate(const Point& point);
  std::optional<Point> take_opening();
  std::optional<Point> take_best_candidate(bool explores);
  [[nodiscard]] std::optional<Point> best_for_its_cost(std::vector<Rated> choices) const;
  [[nodiscard]] bool has_news() const;
  void rebuild();
  void refit_kernel();
  void renew_candidates(std::size_t count);
  void offer(Point point);

  const Space& space_;
  decltype(Settings::cost) cost_;
  Random random_;
  Untried untried_;
  Neighbourhood neighbourhood_;
  Encoder encoder_;
  Priors priors_;
  Kernel kernel_;
  History history_;
  std::vector<Point> in_flight_;
  std::size_t openings_tried_ = 0;
  std::optional<Surrogate> surrogate_;
  std::size_t results_at_refit_ = 0;
  bool must_rebuild_ = true;
  std::optional<Point> explored_leader_;
};

}  // namespace tuner::search
