#include "search/scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tuner::search {
namespace {

constexpr float share_of_speed = 0.35F;

// Tukey's lambda distribution, which with these constants is close to the normal one.
double normal_quantile(double share) {
  return 4.91 * (std::pow(share, 0.14) - std::pow(1 - share, 0.14));
}

}  // namespace

std::vector<float> normal_scores(const std::vector<Outcome>& outcomes) {
  const std::size_t count = outcomes.size();
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, beats, [&](std::size_t i) { return outcomes[i]; });
  std::vector<float> scores(count);
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    end = first + 1;
    while (end < count && outcomes[order[end]] == outcomes[order[first]]) ++end;
    const double middle = static_cast<double>(first + end) / 2;
    const auto score = static_cast<float>(normal_quantile(middle / static_cast<double>(count)));
    for (std::size_t i = first; i < end; ++i) scores[order[i]] = score;
  }
  return scores;
}

std::vector<float> blended_scores(const std::vector<Outcome>& outcomes) {
  std::vector<float> scores = normal_scores(outcomes);
  if (outcomes.empty()) return scores;
  const Outcome best = std::ranges::min(outcomes, beats);
  if (!best || *best <= 0) return scores;
  // Squared, so that the slow points are all much alike.
  const auto merit_of = [&](double time) { return (*best / time) * (*best / time); };
  double slowest = *best;
  for (const Outcome& outcome : outcomes) slowest = std::max(slowest, outcome.value_or(0));
  const auto count = static_cast<double>(outcomes.size());
  std::vector<double> merits;
  merits.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) merits.push_back(merit_of(outcome.value_or(slowest)));
  const double mean = std::accumulate(merits.begin(), merits.end(), 0.0) / count;
  for (double& merit : merits) merit -= mean;
  const double deviation =
      std::sqrt(std::inner_product(merits.begin(), merits.end(), merits.begin(), 0.0) / count);
  if (!(deviation > 1e-9)) return scores;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] = std::lerp(scores[i], static_cast<float>(-merits[i] / deviation), share_of_speed);
  }
  return scores;
}

}  // namespace tuner::search
