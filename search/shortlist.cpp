#include "search/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/vectors.hpp"

namespace tuner::search {
namespace {

constexpr float least_variance = 1e-6F;

// The normal distribution's tail is approximated by a rational function, which is much quicker and
// only has to put the candidates in order.
float expected_improvement(float gain, float deviation) {
  const float z = std::abs(gain) / deviation;
  const float density =
      0.3989F / (1 + z * z / 2 * (1 + z * z / 4 * (1 + z * z / 6 * (1 + z * z / 8))));
  return std::max(gain, 0.0F) + deviation * density / (1 + z * (1 + z));
}

}  // namespace

Shortlist::Shortlist(const GaussianProcess& process, std::size_t capacity)
    : process_(process),
      rows_followed_(process.size()),
      table_(capacity, process.kernel().weights.size()) {}

void Shortlist::rate(std::vector<float> surprises, float to_beat, float spread) {
  follow_process();
  // While points are only being sent out, the earlier surprises stand.
  const auto unchanged = static_cast<std::size_t>(std::ranges::mismatch(surprises, surprises_).in1 -
                                                  surprises.begin());
  const bool extends = unchanged == surprises_.size();
  surprises_ = std::move(surprises);
  to_beat_ = to_beat;
  spread_ = spread;
  const std::size_t from = extends ? unchanged : 0;
  for (Candidate& candidate : candidates_) {
    if (!extends) candidate.mean = candidate.features.expected;
    candidate.mean +=
        dot(std::span(surprises_).subspan(from), std::span(candidate.projection).subspan(from));
    update_rating(candidate);
  }
}

void Shortlist::follow_process() {
  std::vector<float> covariances(size());
  for (; rows_followed_ < process_.size(); ++rows_followed_) {
    table_.covariances(process_.kernel(), process_.point(rows_followed_), covariances);
    const auto row = process_.factor_row(rows_followed_);
    for (std::size_t slot = 0; slot < size(); ++slot) {
      Candidate& candidate = candidates_[slot];
      const float entry = (covariances[slot] - dot(candidate.projection, row)) / row.back();
      candidate.projection.push_back(entry);
      candidate.variance -= entry * entry;
    }
  }
}

void Shortlist::update_rating(Candidate& candidate) const {
  const float deviation = spread_ * std::sqrt(std::max(candidate.variance, least_variance));
  candidate.rating = expected_improvement(to_beat_ - candidate.mean, deviation);
}

void Shortlist::add(Point point, Features features) {
  table_.set(size(), features);
  slot_of_.emplace(point, size());
  Candidate& added = candidates_.emplace_back(Candidate{std::move(point), std::move(features)});
  added.projection.reserve(process_.capacity());
  added.projection.resize(process_.size());
  process_.project(added.features, added.projection);
  added.variance =
      process_.kernel().variance(added.features) - dot(added.projection, added.projection);
  added.mean = added.features.expected + dot(added.projection, surprises_);
  update_rating(added);
}

void Shortlist::remove(const Point& point) {
  const auto removed = slot_of_.extract(point);
  if (!removed) return;
  if (const std::size_t slot = removed.mapped(); slot + 1 < size()) {
    candidates_[slot] = std::move(candidates_.back());
    slot_of_[candidates_[slot].point] = slot;
    table_.set(slot, candidates_[slot].features);
  }
  candidates_.pop_back();
}

// By rising `sign` times the rating. Slots break ties, so that every library sorts alike.
std::vector<std::size_t> Shortlist::first_slots(std::size_t count, float sign) const {
  std::vector<std::pair<float, std::size_t>> order(size());
  for (std::size_t slot = 0; slot < size(); ++slot) {
    order[slot] = {sign * candidates_[slot].rating, slot};
  }
  std::vector<std::size_t> slots(std::min(count, size()));
  std::ranges::partial_sort(order, order.begin() + std::ssize(slots));
  for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = order[i].second;
  return slots;
}

std::vector<Rated> Shortlist::best(std::size_t count) const {
  std::vector<Rated> result;
  for (const std::size_t slot : first_slots(count, -1)) {
    result.push_back({candidates_[slot].point, candidates_[slot].rating});
  }
  return result;
}

std::vector<Rated> Shortlist::beside(const Point& centre) const {
  std::vector<Rated> result;
  for (const Candidate& candidate : candidates_) {
    const int differences = std::transform_reduce(
        centre.begin(), centre.end(), candidate.point.begin(), 0, std::plus(), std::not_equal_to());
    if (differences == 1) result.push_back({candidate.point, candidate.rating});
  }
  return result;
}

void Shortlist::trim(std::size_t count) {
  if (size() <= count) return;
  std::vector<std::size_t> slots = first_slots(size() - count, 1);
  std::ranges::sort(slots, std::greater());  // Removing one moves the last into its slot.
  for (const std::size_t slot : slots) remove(candidates_[slot].point);
}

}  // namespace tuner::search
