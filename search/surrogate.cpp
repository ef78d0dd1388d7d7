#include "search/surrogate.hpp"

#include <algorithm>
#include <cmath>

#include "search/scores.hpp"

namespace tuner::search {
namespace {

// Before any result the score to beat is a good one, which spreads the first batch out.
constexpr float opening_score = -1.2F;
constexpr float opening_spread = 1.3F;
// The uncertainty is widened at first and narrows as results come in.
constexpr float first_spread = 1.45F;
constexpr float spread_decay = 0.15F;
constexpr float results_per_step = 4.0F;

}  // namespace

Surrogate::Surrogate(Kernel kernel, std::size_t point_capacity, std::size_t candidate_capacity)
    : process_(std::move(kernel), point_capacity), shortlist_(process_, candidate_capacity) {}

void Surrogate::expect(const Point& point, Features features) {
  shortlist_.remove(point);
  rows_in_flight_.emplace(point, process_.size());
  process_.add(std::move(features));
  ratings_stale_ = true;
}

bool Surrogate::settle(const Point& point, Outcome outcome) {
  const auto row = rows_in_flight_.extract(point);
  if (!row) return false;
  settled_rows_.push_back(row.mapped());
  outcomes_.push_back(outcome);
  ratings_stale_ = true;
  return true;
}

void Surrogate::widen(float factor) {
  if (std::exchange(widening_, factor) != factor) ratings_stale_ = true;
}

Shortlist& Surrogate::candidates() {
  if (!std::exchange(ratings_stale_, false)) return shortlist_;
  const std::vector<float> settled = blended_scores(outcomes_);
  std::vector<std::optional<float>> scores(process_.size());
  for (std::size_t i = 0; i < settled.size(); ++i) scores[settled_rows_[i]] = settled[i];
  if (settled.empty()) {
    shortlist_.rate(process_.surprises(scores), opening_score, opening_spread);
  } else {
    const float steps = 1 + static_cast<float>(settled.size()) / results_per_step;
    shortlist_.rate(process_.surprises(scores), std::ranges::min(settled),
                    widening_ * first_spread * std::pow(steps, -spread_decay));
  }
  return shortlist_;
}

}  // namespace tuner::search
