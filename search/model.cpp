#include "search/model.hpp"

#include <algorithm>
#include <cmath>

#include "search/kernel_fit.hpp"
#include "search/scores.hpp"

namespace tuner::search {
namespace {

constexpr std::size_t most_observations = 160;
constexpr std::size_t most_observations_to_fit = 96;
constexpr std::size_t most_in_flight = 64;
constexpr std::size_t most_steps_per_rebuild = 64;
constexpr std::size_t least_steps_per_rebuild = 4;
constexpr std::size_t least_results_per_refit = 12;
constexpr std::size_t most_candidates = 384;
constexpr std::size_t new_candidates_per_step = 20;
constexpr std::size_t parent_candidates = 8;
constexpr std::size_t first_local_step = 24;
constexpr double share_of_local_steps = 0.3;
constexpr double share_of_local_steps_in_batch = 0.45;
constexpr double share_from_leaders = 0.4;
constexpr double share_from_candidates = 0.5;
constexpr float exploring_spread = 1.5F;
constexpr std::size_t candidates_to_cost = 24;
// Below 1, since the code that is slowest to compile is often the fastest to run.
constexpr double cost_exponent = 0.5;
constexpr double least_cost = 1e-9;

}  // namespace

Model::Model(const Space& space, const Settings& settings)
    : space_(space),
      cost_(settings.budget ? nullptr : settings.cost),
      random_(settings.seed),
      untried_(space),
      neighbourhood_(space),
      encoder_(space, settings.traits),
      priors_(space, encoder_, settings.priors),
      kernel_(priors_.kernel()) {}

std::optional<Point> Model::ask() { return choose(false); }

std::optional<Point> Model::ask_to_explore() { return choose(true); }

std::optional<Point> Model::choose(bool explores) {
  std::optional<Point> point = take_opening();
  if (!point) point = take_best_candidate(explores);
  if (!point) point = untried_.take_random(random_);
  if (point) send(*point);
  return point;
}

std::optional<Point> Model::ask_to_confirm(double tolerance) {
  std::optional<std::vector<Point>> fewest;
  for (const Observation& leader : history_.leaders()) {
    if (*leader.outcome > *history_.leaders().front().outcome * (1 + tolerance)) break;
    Random repeatable(0);  // A later search must find the same neighbours already tried.
    std::vector<Point> open = neighbourhood_.around(leader.point, repeatable);
    std::erase_if(open, [&](const Point& point) { return untried_.is_taken(point); });
    if (!fewest || open.size() < fewest->size()) fewest = std::move(open);
  }
  if (!fewest || fewest->empty()) return std::nullopt;
  const Point& point = random_.pick(*fewest);
  untried_.take(point);
  send(point);
  return point;
}

void Model::tell(const Point& point, Outcome outcome) {
  untried_.take(point);
  std::erase(in_flight_, point);
  history_.add({point, outcome}, random_);
  if (must_rebuild_ || surrogate_->settle(point, outcome)) return;
  extend_surrogate(point);
  surrogate_->settle(point, outcome);
}

void Model::send(const Point& point) {
  if (in_flight_.size() == most_in_flight) in_flight_.erase(in_flight_.begin());
  in_flight_.push_back(point);
  if (!must_rebuild_) extend_surrogate(point);
}

void Model::extend_surrogate(const Point& point) {
  surrogate_->expect(point, priors_.encode(point));
  must_rebuild_ = surrogate_->is_full();
}

std::optional<Point> Model::take_opening() {
  while (openings_tried_ < priors_.openings().size()) {
    const Point& point = priors_.openings()[openings_tried_++];
    if (untried_.take(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Model::take_best_candidate(bool explores) {
  if (space_.size().value == 0) return std::nullopt;
  if (must_rebuild_ || has_news()) rebuild();
  surrogate_->widen(explores ? exploring_spread : 1);
  renew_candidates(new_candidates_per_step);
  const Shortlist& candidates = surrogate_->candidates();
  std::optional<Point> best;
  // A smooth model overlooks a spike next to the best point, so some steps stay beside it.
  if (!explores && history_.total() >= first_local_step && !history_.leaders().empty() &&
      random_.chance(in_flight_.empty() ? share_of_local_steps : share_of_local_steps_in_batch)) {
    best = best_for_its_cost(candidates.beside(history_.leaders().front().point));
  }
  if (!best) best = best_for_its_cost(candidates.best(cost_ ? candidates_to_cost : 1));
  if (best) untried_.take(*best);
  return best;
}

std::optional<Point> Model::best_for_its_cost(std::vector<Rated> choices) const {
  if (choices.empty()) return std::nullopt;
  if (cost_) {
    for (Rated& choice : choices) {
      const double cost = std::max(least_cost, cost_(choice.point));
      choice.rating *= static_cast<float>(std::pow(cost, -cost_exponent));
    }
  }
  return std::move(std::ranges::max_element(choices, {}, &Rated::rating)->point);
}

// A whole batch has come back, and the next should not be chosen with the weights from before it.
bool Model::has_news() const {
  const std::size_t news = history_.total() - results_at_refit_;
  return in_flight_.empty() && news >= std::max(least_results_per_refit, results_at_refit_ / 8);
}

void Model::rebuild() {
  std::vector<Point> promising = priors_.favourites();
  if (surrogate_) {
    for (Rated& each : surrogate_->candidates().best(most_candidates / 2)) {
      promising.push_back(std::move(each.point));
    }
  }
  refit_kernel();
  const std::vector<Observation> observations = history_.select(most_observations, random_);
  const std::size_t known = observations.size() + in_flight_.size();
  const std::size_t steps = std::clamp(known / 3, least_steps_per_rebuild, most_steps_per_rebuild);
  surrogate_.emplace(kernel_, known + steps, most_candidates);
  must_rebuild_ = false;
  for (const auto& [point, outcome] : observations) {
    surrogate_->expect(point, priors_.encode(point));
    surrogate_->settle(point, outcome);
  }
  for (const Point& point : in_flight_) surrogate_->expect(point, priors_.encode(point));
  for (Point& point : promising) offer(std::move(point));
  renew_candidates(most_candidates / 4);
}

void Model::refit_kernel() {
  results_at_refit_ = history_.total();
  std::vector<Features> points;
  std::vector<Outcome> outcomes;
  for (const auto& [point, outcome] : history_.select(most_observations_to_fit, random_)) {
    points.push_back(priors_.encode(point));
    outcomes.push_back(outcome);
  }
  kernel_ = fit_kernel(std::move(kernel_), priors_.kernel(), points, blended_scores(outcomes));
}

// The candidates evolve: the least promising make way for relatives of the best and for strangers.
void Model::renew_candidates(std::size_t count) {
  Shortlist& candidates = surrogate_->candidates();
  const auto& leaders = history_.leaders();
  std::vector<Point> fresh;
  if (!leaders.empty() && explored_leader_ != leaders.front().point) {
    explored_leader_ = leaders.front().point;
    fresh = neighbourhood_.around(*explored_leader_, random_);
  }
  const std::vector<Rated> parents = candidates.best(parent_candidates);
  for (std::size_t i = 0; i < count; ++i) {
    const double source = random_.unit();
    std::optional<Point> point;
    if (source < share_from_leaders && !leaders.empty()) {
      point = neighbourhood_.mutate(random_.pick(leaders).point, random_);
    } else if (source < share_from_leaders + share_from_candidates && !parents.empty()) {
      point = neighbourhood_.mutate(random_.pick(parents).point, random_);
    }
    fresh.push_back(point ? std::move(*point) : space_.sample(random_));
  }
  std::erase_if(fresh,
                [&](const Point& p) { return untried_.is_taken(p) || candidates.contains(p); });
  candidates.trim(most_candidates - std::min(fresh.size(), most_candidates / 2));
  for (Point& point : fresh) offer(std::move(point));
}

void Model::offer(Point point) {
  Shortlist& candidates = surrogate_->candidates();
  if (candidates.size() == most_candidates) return;
  if (untried_.is_taken(point) || candidates.contains(point)) return;
  Features features = priors_.encode(point);
  candidates.add(std::move(point), std::move(features));
}

}  // namespace tuner::search
