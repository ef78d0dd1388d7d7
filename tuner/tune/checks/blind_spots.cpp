#include "tuner/tune/checks/blind_spots.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tuner {
namespace {

std::string blind_spot_text(const Template& kt, const BlindSpot& spot) {
  const std::string& name = kt.buffers[spot.buffer].name;
  if (spot.kind == BlindSpot::Kind::untouched)
    return fmt::format("leaving '{}' untouched would pass", name);
  if (spot.kind == BlindSpot::Kind::zeros) {
    return fmt::format("all zeros would pass as '{}'{}", name,
                       spot.is_exact ? ", whose right values are all zero or not numbers" : "");
  }
  return fmt::format("the answer for other inputs would pass as '{}'", name);
}

bool is_input(const Buffer& buffer) {
  return buffer.role != Buffer::Role::out && buffer.role != Buffer::Role::scratch;
}

// A kernel that clears a buffer has nothing else to get right.
bool depends_on_inputs(const Template& kt, const Buffer& output) {
  const auto* formula = std::get_if<Formula>(&output.expected);
  return std::ranges::any_of(kt.buffers, [&](const Buffer& each) {
    return is_input(each) &&
           (formula != nullptr ? mentions(formula->code.text, each.name) : &each != &output);
  });
}

// The tolerances with those of the blind outputs tightened, if there are any that may be.
std::vector<std::optional<Tolerance>> tightened(const Template& kt, Candidates candidates,
                                                int ulps) {
  std::vector<std::optional<Tolerance>> tolerances;
  for (const Candidate* candidate : candidates) {
    for (const BlindSpot& spot : candidate->blind_spots) {
      if (spot.is_exact || kt.buffers[spot.buffer].tolerance) continue;
      for (std::size_t index = tolerances.size(); index < kt.buffers.size(); ++index)
        tolerances.push_back(kt.buffers[index].tolerance);
      tolerances[spot.buffer] = Tolerance{ulps};
    }
  }
  return tolerances;
}

}  // namespace

std::vector<BlindSpot> blind_spots_of(const Trials& trials) {
  const Template& kt = trials.job().kt;
  std::vector<BlindSpot> spots = trials.tuned().report.blind_spots;
  std::erase_if(spots, [&](const BlindSpot& spot) {
    const Buffer& buffer = kt.buffers[spot.buffer];
    if (buffer.length.evaluate(trials.job().scope) == 0) return true;
    if (!spot.is_exact || spot.kind == BlindSpot::Kind::untouched) return false;
    return spot.kind == BlindSpot::Kind::other_inputs || !depends_on_inputs(kt, buffer);
  });
  return spots;
}

std::optional<std::string> close_blind_spots(Trials& trials, Candidates candidates) {
  const Template& kt = trials.job().kt;
  for (const int ulps : {2, 0}) {
    const std::vector<Candidate*> right = still_right(candidates);
    const Conditions conditions{.tolerances = tightened(kt, right, ulps)};
    if (conditions.tolerances.empty()) break;
    const Candidate& blind = **std::ranges::max_element(
        right, {}, [](const Candidate* each) { return each->blind_spots.size(); });
    const std::string reason = blind_spot_text(kt, blind.blind_spots.front());
    const Trial trial{trials.job().problem, conditions,
                      fmt::format("to {} ULP, since otherwise {}", ulps, reason)};
    if (trials.some_pass(trial.context, right, [&](Candidates group) { trials.run(trial, group); }))
      continue;
    excuse(right);
    return fmt::format(
        "the check cannot tell right from wrong: {}, and no variant passes a tighter one. Give the "
        "inputs data that matter more to it, or set a `tolerance`",
        reason);
  }
  for (Candidate* candidate : still_right(candidates)) {
    const auto is_unchecked = [&](const Buffer& buffer) {
      return !buffer.is_output() ||
             std::ranges::any_of(candidate->blind_spots, [&](const BlindSpot& spot) {
               return &kt.buffers[spot.buffer] == &buffer && (spot.is_exact || !buffer.tolerance);
             });
    };
    if (!candidate->blind_spots.empty() && std::ranges::all_of(kt.buffers, is_unchecked)) {
      return fmt::format(
          "the check cannot tell right from wrong: {}. Give the inputs data that matter to it",
          blind_spot_text(kt, candidate->blind_spots.front()));
    }
    for (const BlindSpot& spot : candidate->blind_spots) {
      candidate->warnings.push_back(blind_spot_text(kt, spot) +
                                    (spot.is_exact ? "" : ", within its `tolerance`"));
    }
  }
  return std::nullopt;
}

}  // namespace tuner
