#include "search/history.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/scores.hpp"

namespace tuner::search {
namespace {

constexpr std::size_t most_kept = 4096;

}  // namespace

void History::add(Observation observation, Random& random) {
  ++total_;
  if (observation.outcome) {
    const auto place =
        std::ranges::upper_bound(leaders_, observation.outcome, beats, &Observation::outcome);
    leaders_.insert(place, observation);
    if (leaders_.size() > leader_count) leaders_.pop_back();
  }
  if (kept_.size() == most_kept) kept_ = select(most_kept / 2, random);
  kept_.push_back(std::move(observation));
}

std::vector<Observation> History::select(std::size_t count, Random& random) const {
  if (kept_.size() <= count) return kept_;
  std::vector<std::size_t> order(kept_.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(
      order, {}, [&](std::size_t i) { return std::pair(kept_[i].outcome.value_or(HUGE_VAL), i); });
  std::vector<Observation> selection;
  for (std::size_t i = 0; i < count; ++i) {
    if (i >= count / 2) std::swap(order[i], order[i + random.below(order.size() - i)]);
    selection.push_back(kept_[order[i]]);
  }
  return selection;
}

}  // namespace tuner::search
