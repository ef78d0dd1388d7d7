#include "tuner/tune/checks/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tuner/results/later_failures.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_others = 16;
constexpr std::size_t most_crashes_of_others = 3;

// These say nothing of the results.
bool is_inconclusive(const Trial& trial, const Outcome& outcome) {
  if (trial.is_asked_for) return false;
  return outcome.blames_machine || outcome.status == Status::cannot_launch ||
         (outcome.status == Status::timeout && trial.expected_s > 0);
}

}  // namespace

std::vector<Candidate*> still_right(Candidates candidates) {
  std::vector<Candidate*> right;
  for (Candidate* candidate : candidates) {
    if (candidate->outcome.ok()) right.push_back(candidate);
  }
  return right;
}

void excuse(Candidates candidates) {
  for (Candidate* candidate : candidates) {
    candidate->outcome = {};
    candidate->failed_at_other_size = false;
  }
}

void keep_to_tuned_size(Candidates candidates) {
  for (Candidate* candidate : candidates) {
    const Outcome& outcome = candidate->outcome;
    if (outcome.ok() || std::exchange(candidate->tuned_size_only, true)) continue;
    candidate->warnings.push_back(
        fmt::format("the winner is only for this size, since it fails {} ({})", outcome.message,
                    name_of(outcome.status)));
  }
  excuse(candidates);
}

bool Trials::applies(const Problem& problem, const Configuration& configuration) const {
  return is_allowed(job_.kt, job_.scope, problem, configuration);
}

bool Trials::can_launch(const Problem& problem, const Candidate& candidate) const try {
  const Planner planner({job_.kt, problem, candidate.configuration}, candidate.variant->interface,
                        session_.device());
  static_cast<void>(planner.plan(Planner::EmptyGrid::skip));
  return true;
} catch (const InputError&) {
  return false;
}

std::pair<double, double> Trials::extent_of(const Problem& problem) const {
  const Planner planner({job_.kt, problem, job_.defaults}, evaluator_.interface(),
                        session_.device());
  double bytes = 0;
  double longest = 0;
  for (const Buffer& buffer : job_.kt.buffers) {
    if (buffer.role == Buffer::Role::scratch) continue;
    bytes += planner.bytes_of(buffer);
    longest = std::max<double>(longest, planner.length_of(buffer));
  }
  return {bytes, longest};
}

double Trials::tuned_seconds(Candidates candidates) const {
  const double checking = extent_of(job_.problem).first / session_.policy().checked_bytes_per_s;
  double seconds = tuned().report.seconds + checking;
  for (const Candidate* candidate : candidates)
    seconds += (candidate->expected_us * 1e-6) + checking;
  return seconds;
}

Reply Trials::check(const Runnable& runnable, bool with_overread, int rounds) {
  Reply reply = session_.client().call(request::Check{runnable, rounds, rounds});
  if (!reply.outcome.ok() || !with_overread) return reply;
  const auto faults = [&] { return reply.fault == DeviceError::Kind::illegal_access; };
  reply = session_.client().call(request::CheckOverread{runnable, 16});
  if (reply.step.kind != OracleStep::Kind::none) return reply;
  // A kernel may count on the alignment that every allocation has.
  if (!reply.outcome.ok() && !faults())
    reply = session_.client().call(request::CheckOverread{runnable, launch::texture_alignment});
  if (faults()) {
    reply.outcome = {Status::out_of_bounds,
                     "reads past the end of a buffer, which faults when no memory follows it: " +
                         reply.outcome.message};
  }
  return reply;
}

std::optional<PreparedProblem> Trials::prepare(const Trial& trial, Candidates candidates) {
  Conditions conditions = trial.conditions;
  Judging& judging = conditions.judging;
  judging.finds_blind_spots =
      trial.expected_s == 0 && std::ranges::any_of(candidates, [](const Candidate* each) {
        return !each->blind_spots.empty();
      });
  judging.is_thorough = judging.is_thorough || judging.finds_blind_spots;
  if (trial.is_asked_for) return evaluator_.prepare_other(trial.problem, std::move(conditions));
  judging.timeout_s = session_.policy().trial_timeout_s +
                      (20 * std::max(trial.expected_s, tuned_seconds(candidates)));
  try {
    PreparedProblem prepared = evaluator_.prepare_other(trial.problem, std::move(conditions));
    const Outcome& reference = prepared.reference;
    if (reference.ok() || !(trial.conditions.changes_inputs() || is_inconclusive(trial, reference)))
      return prepared;
  } catch (const InputError&) {
    return std::nullopt;  // The template makes no sense there: its data come from a file, say.
  } catch (const Unavailable&) {
    return std::nullopt;  // There is not the memory.
  }
  return std::nullopt;
}

std::optional<OracleReport> Trials::run(const Trial& trial, Candidates candidates) {
  std::vector<Candidate*> runners = still_right(candidates);
  std::erase_if(runners, [&](const Candidate* each) {
    return !applies(trial.problem, each->configuration) ||
           (!trial.is_asked_for && !can_launch(trial.problem, *each));
  });
  if (runners.empty()) return std::nullopt;
  if (job_.kt.default_is_reference() && !applies(trial.problem, job_.defaults)) return std::nullopt;
  const TrialClock stopwatch(session_.client());
  const std::optional<PreparedProblem> prepared = prepare(trial, runners);
  if (!prepared) return std::nullopt;
  std::vector<Outcome> outcomes;
  for (const Candidate* candidate : runners) {
    if (trial.stops_at_crash && !outcomes.empty() && outcomes.front().status == Status::crashed) {
      outcomes.push_back(outcomes.front());
      continue;
    }
    auto readied = evaluator_.ready_at(trial.problem, *prepared, candidate->configuration,
                                       *candidate->variant);
    if (auto* outcome = std::get_if<Outcome>(&readied)) {
      outcomes.push_back(std::move(*outcome));
      continue;
    }
    // Whether threads read what others have overwritten is a matter of timing.
    const int rounds = trial.conditions.in_place.empty() ? 1 : 4;
    const Runnable& runnable = std::get<Runnable>(readied);
    const Reply reply = trial.own_check ? Reply{.outcome = trial.own_check(*candidate, runnable)}
                                        : check(runnable, trial.checks_overread, rounds);
    if (reply.step.kind != OracleStep::Kind::none) return std::nullopt;
    outcomes.push_back(evaluator_.qualified(reply.outcome, *prepared, candidate->configuration));
  }
  const bool is_disputed = std::ranges::count(outcomes, Status::wrong, &Outcome::status) != 0;
  if (const Outcome own = check_reference(trial, *prepared, is_disputed); !own.ok())
    std::ranges::fill(outcomes, own);
  for (std::size_t index = 0; index < runners.size(); ++index)
    record(trial, prepared->report, *runners[index], std::move(outcomes[index]));
  overhead_s_ = std::min(overhead_s_.value_or(stopwatch.seconds()), stopwatch.seconds());
  return prepared->report;
}

// A default that races at some size is no reference there, so nothing passes.
Outcome Trials::check_reference(const Trial& trial, const PreparedProblem& prepared,
                                bool is_disputed) {
  if (const auto known = reference_outcomes_.find(trial.context);
      known != reference_outcomes_.end())
    return known->second;
  if (!is_disputed || !job_.kt.default_is_reference() || trial.problem == job_.problem ||
      trial.is_asked_for || trial.own_check || trial.conditions.changes_inputs()) {
    return {};
  }
  const auto readied = evaluator_.ready_at(trial.problem, prepared, job_.defaults,
                                           *evaluator_.variants().default_variant());
  const auto* runnable = std::get_if<Runnable>(&readied);
  Outcome outcome = runnable != nullptr ? race_check_(job_.defaults, *runnable) : Outcome{};
  add_context(outcome, "in the default, which is the reference");
  return reference_outcomes_[trial.context] = outcome;
}

void Trials::record(const Trial& trial, const OracleReport& report, Candidate& candidate,
                    Outcome outcome) const {
  if (is_inconclusive(trial, outcome)) return;
  const bool is_other_size = trial.problem != job_.problem;
  if (!outcome.ok()) {
    if (is_other_size && trial.problem.data == job_.problem.data &&
        !trial.conditions.changes_inputs())
      measurements_.record_failure_at(trial.problem, candidate.configuration, outcome);
    add_context(outcome, trial.context);
    candidate.outcome = std::move(outcome);
    candidate.failed_at_other_size = is_other_size;
    if (trial.is_asked_for && trial.problem.data != job_.problem.data)
      candidate.failed_on = trial.problem;
    return;
  }
  ++candidate.passes;
  if (is_other_size && std::ranges::count(candidate.passed_at, trial.problem) == 0)
    candidate.passed_at.push_back(trial.problem);
  if (trial.expected_s > 0) return;
  std::erase_if(candidate.blind_spots, [&](const BlindSpot& spot) {
    return std::ranges::none_of(report.blind_spots, [&](const BlindSpot& still) {
      return still.buffer == spot.buffer && still.kind == spot.kind;
    });
  });
}

// Each has as many values of params as it can that none before it has. Among equals the slowest
// comes first, since it is the least likely to skip work.
std::list<Candidate> Trials::others_than(Candidates candidates) {
  std::set<std::pair<std::size_t, std::string_view>> seen;
  const auto note = [&](const Configuration& configuration) {
    for (std::size_t param = 0; param < configuration.size(); ++param)
      seen.emplace(param, configuration[param].text);
  };
  std::vector<const Evaluation*> untried;
  for (const Candidate* candidate : candidates) note(candidate->configuration);
  for (const Evaluation& each : measurements_.evaluations()) {
    const auto is_it = [&](const Candidate* candidate) {
      return candidate->configuration == each.configuration;
    };
    if (each.outcome.ok() && std::ranges::none_of(candidates, is_it)) untried.push_back(&each);
  }
  std::list<Candidate> others;
  while (!untried.empty() && others.size() < most_others) {
    const auto best = std::ranges::max_element(untried, {}, [&](const Evaluation* each) {
      std::size_t unseen = 0;
      for (std::size_t param = 0; param < each->configuration.size(); ++param)
        unseen += seen.contains({param, each->configuration[param].text}) ? 0 : 1;
      return std::pair(unseen, *each->search_us);
    });
    const Evaluation& chosen = **best;
    untried.erase(best);
    note(chosen.configuration);
    others.push_back({chosen.configuration, *chosen.search_us,
                      evaluator_.variants().request(chosen.configuration)});
  }
  evaluator_.variants().advance();
  return others;
}

bool Trials::some_pass(const std::string& name, Candidates candidates, const Test& test,
                       bool tries_others) {
  const auto any_passes = [&](Candidates group) {
    std::vector<std::size_t> before;
    for (const Candidate* candidate : group) before.push_back(candidate->passes);
    test(group);
    for (std::size_t index = 0; index < group.size(); ++index) {
      if (group[index]->outcome.ok() && group[index]->passes > before[index]) passed_.insert(name);
    }
    return passed_.contains(name);
  };
  if (any_passes(candidates) || still_right(candidates).size() == candidates.size()) return true;
  if (!tries_others || !failed_by_all_.insert(name).second) return false;
  const std::size_t restarts = session_.client().restarts();
  for (Candidate& other : others_than(candidates)) {
    if (session_.client().restarts() - restarts >= most_crashes_of_others) break;
    session_.loop().run_until([&] { return other.variant->state != Variant::State::compiling; });
    if (other.variant->state == Variant::State::ok && any_passes(std::array{&other})) return true;
  }
  return false;
}

}  // namespace tuner
