#include "tuner/tune/checks/size_trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "tuner/support/text.hpp"
#include "tuner/tune/checks/odd_sizes.hpp"

namespace tuner {
namespace {

// Each takes a few trials, and perhaps a restart.
constexpr std::size_t most_hints = 4;
constexpr std::size_t most_sizes_of_others = 16;

// A param or a product of params that has this value, or else the number.
std::string name_for(const Template& kt, const Configuration& configuration,
                     std::int64_t multiple) {
  std::vector<std::size_t> params;
  for (std::size_t param = 0; param < configuration.size() && params.size() < 12; ++param) {
    const Literal& value = configuration[param];
    if (value.kind == Literal::Kind::integer && value.integer > 1) params.push_back(param);
  }
  std::vector<std::string> best;
  for (std::size_t chosen = 1; chosen < std::size_t{1} << params.size(); ++chosen) {
    double product = 1;
    std::vector<std::string> names;
    for (std::size_t at = 0; at < params.size(); ++at) {
      if ((chosen >> at) % 2 == 0) continue;
      product *= configuration[params[at]].integer;
      names.push_back(kt.params[params[at]].name);
    }
    if (product == multiple && (best.empty() || names.size() < best.size())) best = names;
  }
  if (best.empty()) return std::to_string(multiple);
  return best.size() == 1 ? best.front() : "(" + join(best, " * ") + ")";
}

// One data set has the most rows and another the most entries. A problem with both is taken to be
// as good, unless a buffer would be longer there than it was in any that passed.
void merge_corners(const Job& job, SizeRange& range) try {
  const auto length_at = [&](const Buffer& buffer, const SizeRange::Sizes& sizes) {
    const Problem problem{sizes, job.problem.fixed};
    Scope scope = job.scope;
    scope.problem = &problem;
    return buffer.length.evaluate(scope);
  };
  SizeRange::Sizes merged = range.least;
  for (const SizeRange::Sizes& corner : range.most)
    std::ranges::transform(merged, corner, merged.begin(), std::ranges::max);
  const auto was_as_long = [&](const Buffer& buffer) {
    return buffer.role == Buffer::Role::scratch ||
           std::ranges::any_of(range.most, [&](const SizeRange::Sizes& corner) {
             return length_at(buffer, corner) >= length_at(buffer, merged);
           });
  };
  if (std::ranges::all_of(job.kt.buffers, was_as_long)) range.most = {merged};
} catch (const InputError&) {
  return;  // A length would overflow.
}

}  // namespace

Trial size_trial(const Job& job, const Problem& problem) {
  return {problem,
          {.judging = {.leniency = Leniency::slight, .is_thorough = false}},
          "at " + describe(job.kt, problem)};
}

SizeAxes axes_of(const Job& job, Candidates candidates) {
  std::vector<Configuration> configurations;
  for (const Candidate* candidate : candidates) configurations.push_back(candidate->configuration);
  if (job.kt.default_is_reference()) configurations.push_back(job.defaults);
  return {job, std::move(configurations)};
}

SizeRange range_of(const Job& job, const Candidate& candidate) {
  const SizeRange::Sizes& tuned = job.problem.sizes;
  SizeRange range{tuned, {tuned}};
  if (candidate.tuned_size_only) return range;
  for (const Problem& problem : candidate.passed_at) {
    const auto is_within = [](const SizeRange::Sizes& one, const SizeRange::Sizes& other) {
      return std::ranges::equal(one, other, std::less_equal());
    };
    for (std::size_t size = 0; size < tuned.size(); ++size)
      range.least[size] = std::min(range.least[size], problem.sizes[size]);
    if (std::ranges::any_of(range.most, std::bind_front(is_within, problem.sizes))) continue;
    std::erase_if(range.most, [&](const auto& most) { return is_within(most, problem.sizes); });
    range.most.push_back(problem.sizes);
  }
  if (job.data_sets.size() > 1) merge_corners(job, range);
  // A size of 0 leaves nothing to get wrong.
  if (!candidate.passed_at.empty()) std::ranges::replace(range.least, 1, 0);
  return range;
}

void SizeTrials::verify(Candidates candidates) {
  const Template& kt = job_.kt;
  std::vector<Problem> problems = verify_problems(kt, job_.scope);
  for (const auto& data : job_.data_sets) {
    if (data != job_.problem.data) problems.push_back(with_data(kt, job_.scope, data));
  }
  for (const Problem& problem : problems) {
    const std::string sizes = describe(kt, problem);
    if (!kt.default_is_reference() || trials_.applies(problem, job_.defaults)) {
      trials_.run({problem, {}, "at " + sizes, true, true}, candidates);
      continue;
    }
    for (Candidate* candidate : candidates) {
      if (!trials_.applies(problem, candidate->configuration)) continue;
      candidate->warnings.push_back(fmt::format(
          "not verified at {}, where the default, which is the reference, does not apply", sizes));
    }
  }
}

void SizeTrials::run_odd_sizes(Candidates candidates) {
  std::vector<std::pair<Trial, std::vector<Candidate*>>> agenda;
  const auto add = [&](Candidate* candidate, const Problem& problem, bool checks_overread) {
    if (std::ranges::count(candidate->passed_at, problem) != 0) return;
    auto item =
        std::ranges::find(agenda, problem, [](const auto& each) { return each.first.problem; });
    if (item == agenda.end()) item = agenda.insert(item, {size_trial(job_, problem), {}});
    item->first.checks_overread = item->first.checks_overread || checks_overread;
    if (std::ranges::count(item->second, candidate) == 0) item->second.push_back(candidate);
  };
  for (Candidate* candidate : candidates) {
    const SizeAxes axes = axes_of(job_, std::array{candidate});
    for (const Problem& problem : odd_sizes(axes, job_.problem)) add(candidate, problem, true);
    for (const Problem& problem :
         tile_edges(axes, {job_.kt, job_.problem, candidate->configuration},
                    candidate->variant->interface, trials_.session().device())) {
      add(candidate, problem, false);
    }
  }
  std::erase_if(agenda,
                [&](const auto& item) { return trials_.run(item.first, item.second).has_value(); });
  for (const auto& [trial, runners] : agenda) {
    for (Candidate* each : still_right(runners)) limit_if_unlike_the_rest(*each, trial.problem);
  }
}

// A size without right results is passed over, unless none that passed is as far from round.
void SizeTrials::limit_if_unlike_the_rest(Candidate& candidate, const Problem& unchecked) const {
  if (candidate.tuned_size_only || candidate.passed_at.empty() ||
      !trials_.applies(unchecked, candidate.configuration) ||
      !trials_.can_launch(unchecked, candidate))
    return;
  for (std::size_t size = 0; size < unchecked.sizes.size(); ++size) {
    std::int64_t step = job_.problem.sizes[size];
    for (const Problem& passed : candidate.passed_at) {
      if (passed.sizes[size] > 1) step = std::gcd(step, passed.sizes[size]);
    }
    if (step == 0 || unchecked.sizes[size] <= 1 || unchecked.sizes[size] % step == 0) continue;
    candidate.tuned_size_only = true;
    candidate.warnings.push_back(
        "the winner is only for this size, since there are no right results to check it against "
        "at " +
        describe(job_.kt, unchecked));
    return;
  }
}

void SizeTrials::try_odd_sizes(Candidates candidates) {
  const bool stands = trials_.some_pass("odd sizes", candidates,
                                        [this](Candidates group) { run_odd_sizes(group); });
  if (!stands) return keep_to_tuned_size(candidates);
  for (Candidate* candidate : candidates) {
    if (candidate->outcome.ok() || hints_++ >= most_hints) continue;
    if (const std::string line = missing_requirement(*candidate); !line.empty())
      candidate->outcome.message += fmt::format("; `{}` would keep it from such sizes", line);
  }
}

void SizeTrials::try_at(std::span<const Problem> problems, Candidate& candidate) {
  const std::array candidates = {&candidate};
  const SizeAxes axes = axes_of(job_, candidates);
  for (const Problem& problem : problems) {
    if (problem == job_.problem || std::ranges::count(candidate.passed_at, problem) != 0) continue;
    Trial trial = size_trial(job_, problem);
    trial.checks_overread = true;
    if (const double growth = axes.volume_of(problem) / axes.volume_of(job_.problem); growth > 1) {
      trial.expected_s = growth * trials_.tuned_seconds(candidates);
      trial.conditions.judging.memory_share = trials_.session().policy().memory_share;
    }
    trials_.run(trial, candidates);
  }
}

void SizeTrials::try_where_others_failed(Candidates candidates) {
  const Candidate& winner = *candidates.front();
  std::size_t tried = 0;
  for (const Problem& problem : trials_.measurements().problems_with_failures()) {
    if (problem == job_.problem || std::ranges::count(winner.passed_at, problem) != 0 ||
        !range_of(job_, winner).contains(problem.sizes) ||
        !trials_.applies(problem, winner.configuration))
      continue;
    if (!winner.outcome.ok() || tried++ == most_sizes_of_others) return;
    const auto test = [&](Candidates group) {
      for (Candidate* each : group) try_at({&problem, 1}, *each);
    };
    const std::vector<Candidate*> right = still_right(candidates);
    if (!trials_.some_pass(size_trial(job_, problem).context, right, test))
      keep_to_tuned_size(right);
  }
}

void SizeTrials::explain_limit(Candidate& candidate) {
  const auto warning = std::ranges::find_if(candidate.warnings, [](const std::string& each) {
    return each.starts_with("the winner is only for this size");
  });
  if (warning == candidate.warnings.end()) return;
  const std::string line = missing_requirement(candidate);
  *warning += line.empty() ? ". Say where it applies with `require`"
                           : fmt::format(". It is right where `{}` holds: add that line", line);
}

std::string SizeTrials::missing_requirement(const Candidate& candidate) {
  Candidate probe{candidate.configuration, candidate.expected_us, candidate.variant};
  const SizeAxes axes = axes_of(job_, std::array{&probe});
  const auto passes = [&](const std::optional<Problem>& problem) {
    if (!problem) return false;
    Trial trial = size_trial(job_, *problem);
    trial.checks_overread = true;
    probe.outcome = {};
    return trials_.run(trial, std::array{&probe}) && probe.outcome.ok();
  };
  std::vector<std::string> terms;
  std::optional<Problem> together = job_.problem;
  for (std::size_t axis = 0; axis < axes.count() && together; ++axis) {
    const std::int64_t tuned = axes.tuned(axis);
    std::vector<std::int64_t> multiples =
        tile_lengths(axes, axis, {job_.kt, job_.problem, probe.configuration},
                     probe.variant->interface, trials_.session().device());
    for (std::int64_t power = 1; power <= 4096; power *= 2) multiples.push_back(power);
    std::erase_if(multiples, [&](std::int64_t each) { return tuned % each != 0 || each == tuned; });
    std::ranges::sort(multiples, std::greater());
    multiples.erase(std::unique(multiples.begin(), multiples.end()), multiples.end());
    // From the largest down, so that only one trial fails.
    const auto odd_multiple = [&](std::int64_t each) { return each * (3 * each < tuned ? 3 : 1); };
    std::int64_t least = 0;
    for (const std::int64_t multiple : multiples) {
      if (!passes(axes.with(job_.problem, axis, odd_multiple(multiple)))) break;
      least = multiple;
    }
    if (least == 0 && tuned > 1) return {};
    together = axes.with(*together, axis, odd_multiple(std::max<std::int64_t>(least, 1)));
    if (least > 1) {
      terms.push_back(fmt::format("{} % {} == 0", job_.kt.sizes[axes.size_of(axis)],
                                  name_for(job_.kt, probe.configuration, least)));
    }
  }
  return terms.empty() || !passes(together) ? "" : "require " + join(terms, " and ");
}

}  // namespace tuner
