#include "tuner/results/effects.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "tuner/results/tuning_result.hpp"

namespace tuner {
namespace {

// Of the search, since times from the final are taken in another way.
std::optional<double> compared_time(const Evaluation& evaluation) {
  if (!evaluation.outcome.ok()) return std::nullopt;
  return evaluation.search_us ? evaluation.search_us : evaluation.final_us;
}

std::string other_values(const Configuration& configuration, std::size_t param) {
  std::string key;
  for (std::size_t at = 0; at < configuration.size(); ++at) {
    if (at != param) key.append(configuration[at].text).append("\n");
  }
  return key;
}

bool is_number(const ParamEffect::Value& tried) {
  return tried.value.kind == Literal::Kind::integer || tried.value.kind == Literal::Kind::real;
}

std::vector<ParamEffect::Value> values_tried(const std::deque<Evaluation>& evaluations,
                                             std::size_t param, const Literal& winning) {
  std::unordered_map<std::string, double> with_winning;
  for (const Evaluation& each : evaluations) {
    if (const auto time = compared_time(each); time && each.configuration[param] == winning)
      with_winning.emplace(other_values(each.configuration, param), *time);
  }
  struct Tally {
    std::size_t index;
    std::optional<double> partner_us;  // In the pair that gave the slowdown.
  };
  std::map<std::string, Tally> tallies;
  std::vector<ParamEffect::Value> values;
  for (const Evaluation& each : evaluations) {
    const Literal& value = each.configuration[param];
    const auto [entry, is_new] = tallies.try_emplace(value.text, Tally{values.size()});
    if (is_new) values.push_back({value});
    const auto time = compared_time(each);
    if (!time) continue;
    auto& [index, partner_us] = entry->second;
    values[index].best_us = std::min(values[index].best_us.value_or(*time), *time);
    const auto partner = with_winning.find(other_values(each.configuration, param));
    if (partner == with_winning.end() || (partner_us && *partner_us <= partner->second)) continue;
    partner_us = partner->second;
    values[index].slowdown = *time / partner->second;
  }
  if (std::ranges::all_of(values, is_number))
    std::ranges::sort(values, {}, [](const ParamEffect::Value& each) { return each.value.real; });
  return values;
}

bool fills_a_block(const Template& kt, std::size_t param, const Literal& value,
                   const DeviceInfo& device) {
  const auto uses_it = [&](const Expression& extent) {
    return std::ranges::count(extent.uses().params, param) != 0;
  };
  return value.real >= device.threads_per_block &&
         std::ranges::any_of(kt.launches, [&](const Launch& launch) {
           return std::ranges::any_of(launch.block, uses_it);
         });
}

ParamEffect::Edge edge_of(const Template& kt, double least_slowdown, const DeviceInfo& device,
                          const ParamEffect& effect, const Literal& winning) {
  const std::vector<ParamEffect::Value>& values = effect.values;
  // Two values are a switch rather than a range.
  if (values.size() < 3 || !std::ranges::all_of(values, is_number)) return ParamEffect::Edge::none;
  const auto is_beaten = [&](const ParamEffect::Value& next) {
    return next.slowdown.value_or(1) > least_slowdown;
  };
  const bool is_least_count =
      winning.kind == Literal::Kind::integer && (winning.integer == 0 || winning.integer == 1);
  if (values.front().value == winning && is_beaten(values[1]) && !is_least_count)
    return ParamEffect::Edge::lowest;
  if (values.back().value == winning && is_beaten(values[values.size() - 2]) &&
      !fills_a_block(kt, effect.param, winning, device)) {
    return ParamEffect::Edge::highest;
  }
  return ParamEffect::Edge::none;
}

}  // namespace

std::vector<ParamEffect> effects_of(const Template& kt, const DeviceInfo& device,
                                    double least_slowdown,
                                    const std::deque<Evaluation>& evaluations,
                                    const Configuration& winner) {
  std::vector<ParamEffect> effects;
  for (std::size_t param = 0; param < kt.params.size(); ++param) {
    ParamEffect effect{param, values_tried(evaluations, param, winner[param])};
    if (effect.values.size() < 2) continue;
    bool all_compared = true;
    for (const auto& [value, best_us, slowdown] : effect.values) {
      if (value == winner[param] || !best_us) continue;
      all_compared = all_compared && slowdown;
      if (slowdown) effect.slowdown = std::max(effect.slowdown.value_or(0), *slowdown);
    }
    if (effect.slowdown && (all_compared || *effect.slowdown > least_slowdown))
      effect.matters = *effect.slowdown > least_slowdown;
    effect.edge = edge_of(kt, least_slowdown, device, effect, winner[param]);
    effects.push_back(std::move(effect));
  }
  std::ranges::stable_sort(effects, std::greater(), &ParamEffect::slowdown);
  return effects;
}

}  // namespace tuner
