#include "tuner/tune/checks/larger_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/tune/checks/size_trials.hpp"

namespace tuner {
namespace {

constexpr double past_int = 0x1p31;
constexpr double longest_first_step_s = 30;

// Each buffer is there twice, and an `inout` three times.
bool has_room_for(const Trials& trials, double bytes) {
  const bool has_inout =
      std::ranges::count(trials.job().kt.buffers, Buffer::Role::inout, &Buffer::role) != 0;
  return bytes * (has_inout ? 3 : 2) <=
         trials.session().policy().memory_share * trials.session().device().memory_bytes;
}

// One line of growing problems, along one axis or along all.
class Growth {
 public:
  Growth(Trials& trials, Candidates candidates, const SizeAxes& axes,
         std::vector<std::size_t> growing)
      : trials_(trials),
        job_(trials.job()),
        candidates_(still_right(candidates)),
        axes_(axes),
        growing_(std::move(growing)),
        reached_(job_.problem),
        last_s_(trials.tuned_seconds(candidates)) {}

  void run(double budget_s) {
    // The first step is taken however long the tuned problem takes, within reason.
    double allowed_s = std::max(budget_s, std::min(20 * last_s_, longest_first_step_s));
    while (const std::optional<Step> step = next_step(allowed_s)) {
      if (!take(*step) || step->is_past_int) return;
      allowed_s = budget_s -= last_s_;
    }
  }

 private:
  struct Step {
    Problem problem;
    double seconds;
    bool is_past_int;
  };

  [[nodiscard]] std::optional<Step> step_by(double factor) const try {
    SizeAxes::Targets targets(axes_.count());
    for (const std::size_t axis : growing_) {
      const double value = static_cast<double>(axes_.value_of(axis, reached_)) * factor;
      if (value > 0x1p52) return std::nullopt;
      const auto target = static_cast<std::int64_t>(value);
      targets[axis] = {target + 1, SizeAxes::Target::Rounding::up_to_odd, (2 * target) + 1};
    }
    Problem problem = axes_.moved(reached_, targets);
    if (problem == reached_) return std::nullopt;
    const auto [bytes, longest] = trials_.extent_of(problem);
    if (!has_room_for(trials_, bytes)) return std::nullopt;
    const double ratio = std::max(axes_.volume_of(problem) / axes_.volume_of(reached_),
                                  bytes / std::max(trials_.extent_of(reached_).first, 1.0));
    return Step{std::move(problem), last_s_ * ratio, longest > past_int};
  } catch (const InputError&) {
    return std::nullopt;  // A length has overflowed.
  }

  // The longest that can be afforded, but no further past 2^31 elements than it need go.
  [[nodiscard]] std::optional<Step> next_step(double allowed_s) const {
    const bool is_first = reached_ == job_.problem;
    std::optional<Step> chosen;
    for (const double factor : {16.0, 8.0, 4.0, 3.0, 2.0, 1.5, 1.25, 1.0}) {
      std::optional<Step> step = is_first && factor > 4 ? std::nullopt : step_by(factor);
      if (!step || step->seconds > allowed_s) continue;
      if (chosen && (!step->is_past_int || is_first)) break;
      if (factor >= 2 || is_first || step->is_past_int) chosen = std::move(step);
    }
    return chosen;
  }

  // Returns whether the winner passed.
  bool take(const Step& step) {
    Trial trial = size_trial(job_, step.problem);
    trial.expected_s = step.seconds;
    Judging& judging = trial.conditions.judging;
    const bool is_far = axes_.volume_of(step.problem) > 32 * axes_.volume_of(job_.problem);
    judging.leniency = is_far ? Leniency::gross : Leniency::clear;
    judging.usual_scales = trials_.tuned().report.scales;
    judging.memory_share = trials_.session().policy().memory_share;
    const TrialClock stopwatch(trials_.session().client());
    const std::size_t passes = candidates_.front()->passes;
    const bool stands = trials_.some_pass(trial.context, candidates_,
                                          [&](Candidates group) { trials_.run(trial, group); });
    // Only the work grows with the size.
    last_s_ = std::max(stopwatch.seconds() - trials_.overhead_s(), stopwatch.seconds() / 16);
    reached_ = step.problem;
    if (!stands) limit_all();
    if (candidates_.front()->passes == passes) return false;
    candidates_ = still_right(candidates_);
    return true;
  }

  void limit_all() {
    for (Candidate* candidate : candidates_) {
      if (candidate->outcome.ok()) continue;
      // A pass at a larger size must not make the range hold this one.
      std::erase_if(candidate->passed_at, [&](const Problem& passed) {
        return std::ranges::equal(reached_.sizes, passed.sizes, std::less_equal());
      });
      if (std::exchange(candidate->fails_above, true)) continue;
      candidate->warnings.push_back(fmt::format(
          "the winner is only for smaller sizes, since it fails {} ({}), and no variant that was "
          "tried passes there. Say how large {} may be with `require`",
          candidate->outcome.message, name_of(candidate->outcome.status),
          growing_.size() == 1 ? job_.kt.sizes[axes_.size_of(growing_.front())] : "the sizes"));
    }
    excuse(candidates_);
  }

  Trials& trials_;
  const Job& job_;
  std::vector<Candidate*> candidates_;
  const SizeAxes& axes_;
  std::vector<std::size_t> growing_;
  Problem reached_;
  double last_s_;
};

}  // namespace

void try_larger_sizes(Trials& trials, Candidates candidates) {
  Candidate* const winner = candidates.front();
  if (winner->tuned_size_only) return;
  const SizeAxes axes = axes_of(trials.job(), candidates.first(1));
  const double budget_s = trials.session().policy().growth_s;
  const TrialClock stopwatch(trials.session().client());
  std::vector<std::size_t> all;
  for (std::size_t axis = 0; axis < axes.count(); ++axis) {
    all.push_back(axis);
    if (axes.count() > 1 && winner->outcome.ok())
      Growth(trials, candidates, axes, {axis}).run(budget_s / 2 / axes.count());
  }
  if (all.empty() || !winner->outcome.ok()) return;
  // The driver takes as long again to take the memory back, which only 2^31 elements are worth.
  const auto [bytes, longest] = trials.extent_of(trials.job().problem);
  const bool may_pass_int = has_room_for(trials, bytes / std::max(longest, 1.0) * past_int);
  Growth(trials, candidates, axes, all)
      .run(std::max(may_pass_int ? budget_s - stopwatch.seconds() : 0, budget_s / 2));
}

}  // namespace tuner
