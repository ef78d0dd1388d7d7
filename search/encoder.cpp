#include "search/encoder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "search/random.hpp"

namespace tuner::search {
namespace {

// The weights that fitting starts from.
constexpr float magnitude_weight = 0.8F;
constexpr float identity_weight = 0.09F;
constexpr float size_power_weight = 0.07F;
constexpr float count_power_weight = 0.38F;
constexpr float choice_weight = 0.4F;
constexpr float trait_weight = 1.0F;
// How much better a value is expected to score until measured. Hardware favours powers of two and
// their multiples. A count, such as an unroll factor, tends to pay all the way or not at all.
constexpr float size_power_bonus = 0.9F;
constexpr float count_power_bonus = 0.15F;
constexpr float alignment_bonus = 0.5F;
constexpr float count_end_bonus = 0.22F;
// All sizes small leaves the device idle, and all large exhausts its registers.
constexpr float product_end_penalty = 0.55F;
// How far the last two may be off, as variances.
constexpr float axis_end_trend = 0.05F;
constexpr float product_end_trend = 1.0F;
// Most products lie near the middle, and this keeps their mean near 0.
constexpr float usual_end_offset = 0.3F;
constexpr float level_variance = 2.0F;
constexpr float noise_variance = 0.006F;
constexpr float usual_axis_length = 6.0F;
constexpr std::size_t longest_axis = 32;
constexpr double largest_count = 32;
constexpr int full_alignment = 3;  // In doublings of the least aligned value's.
constexpr int trait_samples = 256;
constexpr std::size_t most_traits = 8;

bool is_power_of_two(double number) {
  int exponent = 0;
  return number == 0 || std::frexp(std::abs(number), &exponent) == 0.5;
}

// 1, 2, 3, 4 or 1, 2, 4, 8, as opposed to a size such as 32, 64, 96.
bool is_count(const Axis& axis) {
  const auto [least, most] = std::ranges::minmax(axis.numbers);
  return least == 1 && most <= largest_count;
}

// 0, 1, 2, 3 mostly numbers the cases of a switch.
bool is_enumeration(const Axis& axis) {
  const auto [least, most] = std::ranges::minmax(axis.numbers);
  return least == 0 && most == static_cast<double>(axis.numbers.size() - 1);
}

// From -0.5 in the middle to 0.5 at either end, for a share from 0 to 1.
float nearness_to_end(float share) { return 4 * (share - 0.5F) * (share - 0.5F) - 0.5F; }

// From -0.5 to 0.5, by how often 2 divides each value. All 0 if that hardly varies.
std::vector<float> alignments(const Axis& axis) {
  std::vector<int> twos;
  for (const double number : axis.numbers) {
    const bool is_whole = number >= 1 && number < 0x1p63 && number == std::floor(number);
    twos.push_back(is_whole ? std::countr_zero(static_cast<std::uint64_t>(number)) : 0);
  }
  const auto [least, most] = std::ranges::minmax(twos);
  std::vector<float> result(twos.size());
  if (most - least < full_alignment) return result;
  for (std::size_t i = 0; i < twos.size(); ++i) {
    result[i] =
        static_cast<float>(std::min(twos[i] - least, full_alignment)) / full_alignment - 0.5F;
  }
  return result;
}

// From 0 to 1: on a log scale for positive numbers, and by rank for the rest.
std::vector<float> magnitudes(const Axis& axis) {
  const auto order = ascending_values(axis);
  const double low = axis.numbers[order.front()];
  const double range = low > 0 ? std::log(axis.numbers[order.back()] / low) : 0;
  std::vector<float> result(order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const double by_rank = static_cast<double>(rank) / static_cast<double>(order.size() - 1);
    const bool by_log = range > 0 && std::isfinite(range);
    result[order[rank]] =
        static_cast<float>(by_log ? std::log(axis.numbers[order[rank]] / low) / range : by_rank);
  }
  return result;
}

}  // namespace

Encoder::Encoder(const Space& space, Traits traits)
    : axes_(space.axes()), traits_(std::move(traits)) {
  for (std::size_t i = 0; i < space.axes().size(); ++i) add_axis(i, space.axes()[i]);
  if (space.size().value > 0) add_traits(space);
  kernel_.level = level_variance;
  kernel_.noise = noise_variance;
}

void Encoder::add_axis(std::size_t index, const Axis& axis) {
  const std::size_t size = axis.labels.size();
  if (size < 2) return;
  std::vector<float> identities(size);
  std::iota(identities.begin(), identities.end(), 0.0F);
  if (size == 2 || axis.numbers.empty()) {
    add_feature({index, std::move(identities)}, choice_weight);
    return;
  }
  add_feature({index, std::move(identities)}, identity_weight);
  // An axis with many values is mostly a finely divided size, whose magnitude matters less.
  const float length = static_cast<float>(std::min(size, longest_axis)) / usual_axis_length;
  std::vector<float> shares = magnitudes(axis);
  add_feature({index, shares}, magnitude_weight / length);
  if (is_enumeration(axis)) return;
  if (std::ranges::min(axis.numbers) > 0) size_axes_.push_back(index);
  std::ranges::transform(shares, shares.begin(), nearness_to_end);
  if (is_count(axis)) add_bonus({index, shares}, count_end_bonus);
  add_feature({index, std::move(shares)}, 0, axis_end_trend);
  add_powers_of_two(index, axis);
}

void Encoder::add_powers_of_two(std::size_t index, const Axis& axis) {
  AxisFeature powers{index, {}};
  for (const double number : axis.numbers) {
    powers.values.push_back(is_power_of_two(number) ? 0.5F : -0.5F);
  }
  if (std::ranges::min(powers.values) == std::ranges::max(powers.values)) return;
  add_bonus({index, alignments(axis)}, alignment_bonus);
  add_bonus(powers, is_count(axis) ? count_power_bonus : size_power_bonus);
  add_feature(std::move(powers), is_count(axis) ? count_power_weight : size_power_weight);
}

void Encoder::add_feature(AxisFeature feature, float weight, float trend) {
  axis_features_.push_back(std::move(feature));
  kernel_.weights.push_back(weight);
  kernel_.trends.push_back(trend);
}

void Encoder::add_bonus(AxisFeature feature, float bonus) {
  for (float& value : feature.values) value *= bonus;
  bonuses_.push_back(std::move(feature));
}

void Encoder::add_traits(const Space& space) {
  Random random(0);
  for (int sample = 0; sample < trait_samples; ++sample) {
    const std::vector<double> logs = log_traits(space.sample(random));
    for (std::size_t i = 0; i < std::min(logs.size(), most_traits); ++i) {
      if (i == trait_ranges_.size()) trait_ranges_.push_back({logs[i], logs[i]});
      LogRange& range = trait_ranges_[i];
      range = {std::min(range.low, logs[i]), std::max(range.high, logs[i])};
    }
  }
  // Traits repeat what the axes say, so many together weigh no more than a few.
  const float share = std::min(1.0F, 2 / std::max<float>(1, trait_ranges_.size()));
  kernel_.weights.insert(kernel_.weights.end(), trait_ranges_.size(), trait_weight * share);
  kernel_.trends.resize(kernel_.weights.size());
  if (!has_product()) return;
  kernel_.weights.push_back(0);
  kernel_.trends.push_back(product_end_trend);
}

std::vector<double> Encoder::log_traits(const Point& point) const {
  std::vector<double> values = traits_ ? traits_(point) : std::vector<double>();
  if (has_product()) {
    // Sizes trade off against each other: a block's threads against the work of each, say.
    double product = 1;
    for (const std::size_t axis : size_axes_) product *= axes_[axis].numbers[point[axis]];
    values.insert(values.begin(), product);
  }
  for (double& value : values) value = value > 0 && std::isfinite(value) ? std::log(value) : 0;
  return values;
}

Features Encoder::encode(const Point& point) const {
  Features features;
  features.values.reserve(kernel_.weights.size());
  for (const AxisFeature& feature : axis_features_) {
    features.values.push_back(feature.values[point[feature.axis]]);
  }
  for (const AxisFeature& bonus : bonuses_) features.expected -= bonus.values[point[bonus.axis]];
  if (trait_ranges_.empty()) return features;
  std::vector<double> logs = log_traits(point);
  logs.resize(trait_ranges_.size());
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const auto [low, high] = trait_ranges_[i];
    const double share = high > low ? (logs[i] - low) / (high - low) : 0;
    features.values.push_back(static_cast<float>(std::clamp(share, 0.0, 1.0)));
  }
  if (has_product()) {
    features.values.push_back(nearness_to_end(features.values[axis_features_.size()]) +
                              usual_end_offset);
    features.expected += product_end_penalty * features.values.back();
  }
  return features;
}

}  // namespace tuner::search
