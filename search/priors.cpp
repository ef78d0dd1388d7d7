#include "search/priors.hpp"

#include <algorithm>

#include "search/scores.hpp"

namespace tuner::search {
namespace {

constexpr std::size_t most_sources = 8;
constexpr std::size_t favourites_per_source = 32;
constexpr std::size_t points_to_fill_gaps = 128;
constexpr float score_range = 8.0F;
// Shared out among the priors: the weight and the trend of their features, and how much of their
// score is expected to carry over.
constexpr float prior_weight = 12.0F;
constexpr float prior_trend = 8.0F;
constexpr float prior_trust = 0.5F;

// With priors, the encoder's guesses and features count for less.
constexpr float own_trust = 0.55F;
constexpr float own_weight = 0.9F;

// Each point once, the best first, whatever order they came in.
Prior ranked(Prior prior, const Space& space) {
  std::erase_if(prior, [&](const auto& entry) { return !space.contains(entry.first); });
  std::ranges::sort(prior, [](const auto& a, const auto& b) {
    return a.second != b.second ? beats(a.second, b.second) : a.first < b.first;
  });
  PointSet seen;
  Prior distinct;
  for (auto& entry : prior) {
    if (seen.insert(entry.first).second) distinct.push_back(std::move(entry));
  }
  return distinct;
}

}  // namespace

Priors::Priors(const Space& space, const Encoder& encoder, const std::vector<Prior>& priors)
    : encoder_(encoder) {
  for (const Prior& given : priors) {
    if (sources_.size() == most_sources) break;
    Prior prior = ranked(given, space);
    if (!prior.empty() && prior.front().second) add_source(std::move(prior));
  }
  if (sources_.size() < 2) return;
  const auto expected = [&](const Point& point) { return encode(point).expected; };
  openings_.insert(openings_.begin(), *std::ranges::min_element(favourites_, {}, expected));
}

void Priors::add_source(Prior prior) {
  std::vector<Outcome> outcomes;
  for (const auto& entry : prior) outcomes.push_back(entry.second);
  const std::vector<float> scores = normal_scores(outcomes);

  Source source{{}, GaussianProcess(encoder_.kernel(), points_to_fill_gaps), {}};
  std::vector<float> fitted_scores;
  for (std::size_t rank = 0; rank < prior.size(); ++rank) {
    // Ranks grow with the cube, so that the good points are known best.
    const double progress = static_cast<double>(fitted_scores.size()) / points_to_fill_gaps;
    if (static_cast<double>(rank) >= progress * progress * progress * prior.size()) {
      source.process.add(encoder_.encode(prior[rank].first));
      fitted_scores.push_back(scores[rank]);
    }
    if (rank == 0) openings_.push_back(prior[rank].first);
    if (rank < favourites_per_source && outcomes[rank]) favourites_.push_back(prior[rank].first);
    source.scores.emplace(std::move(prior[rank].first), scores[rank]);
  }
  source.coefficients = source.process.coefficients(fitted_scores);
  sources_.push_back(std::move(source));
}

Features Priors::encode(const Point& point) const {
  const Features plain = encoder_.encode(point);
  Features features = plain;
  if (!sources_.empty()) features.expected *= own_trust;
  for (const Source& source : sources_) {
    const auto known = source.scores.find(point);
    const float score = known != source.scores.end()
                            ? known->second
                            : source.process.predict(plain, source.coefficients);
    features.values.push_back(std::clamp(score / score_range, -0.5F, 0.5F));
    features.expected += prior_trust * score / static_cast<float>(sources_.size());
  }
  return features;
}

Kernel Priors::kernel() const {
  Kernel kernel = encoder_.kernel();
  if (sources_.empty()) return kernel;
  for (float& weight : kernel.weights) weight *= own_weight;
  const auto count = static_cast<float>(sources_.size());
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    kernel.weights.push_back(prior_weight / count);
    kernel.trends.push_back(prior_trend / count);
  }
  return kernel;
}

}  // namespace tuner::search
