#include "tuner/tune/final/final_round.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/arrays/given_reference.hpp"
#include "tuner/language/key.hpp"
#include "tuner/results/work.hpp"
#include "tuner/tune/checks/blind_spots.hpp"
#include "tuner/tune/checks/larger_sizes.hpp"
#include "tuner/tune/checks/reference_doubts.hpp"
#include "tuner/tune/final/energy.hpp"
#include "tuner/tune/final/select_finalists.hpp"
#include "tuner/tune/final/sustained.hpp"

namespace tuner {
namespace {

constexpr int winner_rechecks = 128;
constexpr int finalist_rechecks = 32;

bool valid_at_other_sizes(const Candidate& candidate) {
  return !candidate.tuned_size_only && !candidate.passed_at.empty();
}

}  // namespace

std::optional<Verdict> settled_verdict(const Job& job, const DeviceSession& session,
                                       const MeasurementLog& measurements) {
  std::optional<Verdict> verdict = unbeaten_verdict(job, session, measurements);
  if (!verdict || !session.options().counters || verdict->counters) return verdict;
  return std::nullopt;
}

std::optional<Verdict> FinalRound::run() {
  session_.progress() = {Progress::Stage::final, measurements_.evaluations().size(),
                         measurements_.failed()};
  if (!evaluator_.prepare().usable) return std::nullopt;
  data_trials_.emplace(trials_);
  const bool only_counts =
      session_.options().counters && measurements_.evaluations().size() == measurements_.reused();
  if (auto verdict = only_counts ? unbeaten_verdict(job_, session_, measurements_) : std::nullopt) {
    admit(verdict->configuration, verdict->timing.value);
    if (screen()) {
      add_counters(*verdict);
      return verdict;
    }
  }
  // Another process may store a verdict meanwhile, so the list of finalists is filled again at the
  // end.
  const auto is_new = [](const Finalist& finalist) { return !finalist.screened; };
  bool complete = false;
  for (admit_finalists(); !is_refused() && !finalists_.empty() &&
                          (!complete || std::ranges::any_of(finalists_, is_new));
       admit_finalists()) {
    complete = screen() && time() && recheck() && grow() && time_sustained();
  }
  if (!refusal_.empty()) {
    measurements_.withdraw_verdict();
    return std::nullopt;
  }
  if (finalists_.empty()) return std::nullopt;
  Verdict verdict = decide();
  // A standing verdict that the machine kept from running has not been beaten.
  if (auto standing = measurements_.standing_verdict();
      standing && std::ranges::count(rejected_, standing->configuration) != 0) {
    return standing;
  }
  store(verdict);
  if (session_.options().counters) add_counters(verdict);
  return verdict;
}

std::optional<Verdict> FinalRound::confirm(const Configuration& configuration,
                                           std::span<const Problem> edges) {
  session_.progress() = {Progress::Stage::final};
  if (!evaluator_.prepare().usable) return std::nullopt;
  data_trials_.emplace(trials_);
  first_is_chosen_ = true;
  for (const Configuration* each : {&configuration, &job_.defaults}) {
    const Evaluation* known = measurements_.find(*each);
    if (known != nullptr && known->outcome.ok()) admit(*each, *known->search_us);
  }
  while (!is_refused() && !finalists_.empty() &&
         finalists_.front().configuration == configuration) {
    if (screen() && try_edges(edges) && time() && recheck() && grow() && !is_refused())
      return decide();
  }
  return std::nullopt;
}

bool FinalRound::try_edges(std::span<const Problem> edges) {
  Candidate& chosen = finalists_.front();
  if (!chosen.tuned_size_only) size_trials_.try_at(edges, chosen);
  return drop_failed();
}

bool FinalRound::is_refused() {
  const ReferenceDoubt doubt = doubt_reference(job_, measurements_);
  if (refusal_.empty() && doubt.is_grave) refusal_ = doubt.text;
  return !refusal_.empty();
}

storage::Code FinalRound::code() const {
  return {*winner().image, evaluator_.variants().default_variant()->ptx};
}

void FinalRound::store(const Verdict& verdict) { measurements_.record(verdict, code()); }

void FinalRound::add_counters(Verdict& verdict) {
  if (!session_.capabilities().has_meters) {
    verdict.counters_refusal = "the cpu device has none";
    return;
  }
  const Reply reply = session_.client().call(
      request::ReadCounters{finalists_.front().runnable, verdict.timing.value});
  if (!reply.counters) {
    verdict.counters_refusal =
        reply.outcome.message + (reply.hint.empty() ? "" : "; " + reply.hint);
    return;
  }
  verdict.counters = reply.counters;
  store(verdict);
}

void FinalRound::admit_finalists() {
  for (const Evaluation* evaluation : select_finalists(job_, session_, measurements_)) {
    admit(evaluation->configuration, *evaluation->search_us);
  }
  if (const auto standing = measurements_.standing_verdict()) {
    const Evaluation* known = measurements_.find(standing->configuration);
    if (known != nullptr && !known->outcome.ok()) {
      rejected_.push_back(standing->configuration);
      measurements_.record_failure(standing->configuration, known->outcome);
    }
    admit(standing->configuration, standing->timing.value);
  }
}

void FinalRound::admit(const Configuration& configuration, double expected_us) {
  if (std::ranges::count(finalists_, configuration, &Finalist::configuration) != 0) return;
  if (std::ranges::count(rejected_, configuration) != 0) return;
  finalists_.push_back({{.configuration = configuration,
                         .expected_us = expected_us,
                         .variant = evaluator_.variants().request_alone(configuration),
                         .blind_spots = blind_spots_of(trials_)}});
  race_checks_.expect(configuration);
}

bool FinalRound::drop_failed() {
  return finalists_.remove_if([this](const Finalist& finalist) {
    if (finalist.outcome.ok()) return false;
    rejected_.push_back(finalist.configuration);
    if (finalist.failed_on) {
      measurements_.record_failure_on(*finalist.failed_on, finalist.configuration,
                                      finalist.outcome);
    } else {
      measurements_.record_failure(finalist.configuration, finalist.outcome,
                                   finalist.failed_at_other_size);
    }
    return true;
  }) == 0;
}

bool FinalRound::screen() {
  std::vector<Candidate*> newcomers;
  for (Finalist& finalist : finalists_) {
    if (std::exchange(finalist.screened, true)) continue;
    session_.loop().run_until([&] { return finalist.variant->state != Variant::State::compiling; });
    auto readied = evaluator_.ready(finalist.configuration, *finalist.variant);
    if (auto* runnable = std::get_if<Runnable>(&readied)) {
      finalist.runnable = std::move(*runnable);
      finalist.outcome = evaluator_.qualified(trials_.check(finalist.runnable, true).outcome,
                                              evaluator_.prepare(), finalist.configuration);
    } else {
      finalist.outcome = std::get<Outcome>(readied);
    }
    newcomers.push_back(&finalist);
  }
  size_trials_.verify(newcomers);
  size_trials_.try_odd_sizes(still_right(newcomers));
  std::optional<std::string> refusal = data_trials_->run(newcomers);
  if (!refusal) refusal = close_blind_spots(trials_, newcomers);
  refusal_ = refusal.value_or("");
  return drop_failed() && !refusal;
}

bool FinalRound::time() {
  std::vector<TimedVariant> variants;
  for (const Finalist& finalist : finalists_)
    variants.push_back({&finalist.runnable, finalist.expected_us});
  if (!baseline_ && (job_.kt.given_reference || !job_.kt.baseline.empty()))
    baseline_.emplace(job_, session_, evaluator_);
  const std::optional<TimedVariant> library = baseline_ ? baseline_->to_time() : std::nullopt;
  if (library) variants.push_back(*library);
  timing_ = time_interleaved(session_, variants);
  const Objective objective = session_.options().objective;
  if (std::ranges::all_of(variants, &Outcome::ok, &TimedVariant::outcome)) {
    if (objective == Objective::energy) measure_energies(session_, variants);
    if (objective == Objective::sustained) measure_sustained(session_, variants);
  }
  if (library && !baseline_->record(variants.back())) return false;
  for (std::size_t index = 0; Finalist& finalist : finalists_) {
    TimedVariant& timed = variants[index++];
    finalist.measured = {finalist.configuration, std::move(timed.other_metrics)};
    finalist.measured.metrics[metric::time] = timed.timing;
    finalist.outcome = std::move(timed.outcome);
  }
  if (!drop_failed()) return false;
  if (first_is_chosen_) return true;
  finalists_.sort([&](const Finalist& one, const Finalist& other) {
    return one.measured[metric_of(objective)].value < other.measured[metric_of(objective)].value;
  });
  return true;
}

bool FinalRound::recheck() {
  const TimingPolicy& policy = session_.policy();
  for (Finalist& finalist : finalists_) {
    const Reply reply = session_.client().call(
        &finalist == &finalists_.front()
            ? request::Check{finalist.runnable, 4, winner_rechecks, policy.winner_recheck_s}
            : request::Check{finalist.runnable, 1, finalist_rechecks, policy.finalist_recheck_s});
    finalist.worst_ulps = reply.worst_ulps;
    finalist.worst_error = reply.worst_error;
    finalist.outcome =
        evaluator_.qualified(reply.outcome, evaluator_.prepare(), finalist.configuration);
    add_context(finalist.outcome, "right in some runs, but not in all");
    if (!finalist.outcome.ok()) continue;
    finalist.outcome = race_checks_.check(finalist.configuration, finalist.runnable,
                                          &finalist == &finalists_.front());
  }
  return drop_failed();
}

FinalRound::Finalist* FinalRound::find_default() {
  const auto found = std::ranges::find(finalists_, job_.defaults, &Finalist::configuration);
  return found == finalists_.end() ? nullptr : &*found;
}

// Large problems take time, so only those that will be served are tried there.
bool FinalRound::grow() {
  Finalist& winner = finalists_.front();
  if (std::exchange(winner.grown, true)) return true;
  // These come first, or they would wait for the large problems' memory to be cleared.
  if (session_.capabilities().has_meters) {
    const Work work = work_of({job_.kt, job_.problem, winner.configuration},
                              winner.variant->interface, session_.device());
    const request::MeasureReferenceTimes request{winner.runnable, work,
                                                 evaluator_.tensor_benchmarks()};
    winner.reference_times = session_.client().call(request).reference_times;
    if (const auto ceiling = winner.reference_times.value_or(ReferenceTimes{}).gflop_per_s)
      winner.compute_share = work.flops / winner.measured[metric::time].value / 1000 / *ceiling;
  }
  std::vector<Candidate*> candidates = {&winner};
  if (Finalist* by_default = find_default(); by_default != nullptr && by_default != &winner)
    candidates.push_back(by_default);
  for (Candidate* each : candidates)
    race_checks_.check_at_odd_size(trials_, *each, each == &winner);
  if (winner.outcome.ok()) try_larger_sizes(trials_, still_right(candidates));
  size_trials_.try_where_others_failed(candidates);
  for (Candidate* each : still_right(candidates))
    race_checks_.check_at_larger_size(trials_, *each, each == &winner);
  size_trials_.explain_limit(winner);
  session_.client().submit(request::Release{}, [](const Reply&) {});
  return drop_failed();
}

// Finding out takes a while, so it needs some sign.
bool FinalRound::may_reach_power_limit(const Finalist& winner) const {
  const Monitor* monitor = session_.monitor();
  if (monitor == nullptr) return false;
  const bool lacks_share = winner.compute_share == 0 && names_tensor_cores(job_.kt);
  return monitor->last_was_power_limit() || lacks_share || winner.compute_share > 0.25;
}

// It comes last, since it leaves the card hot.
bool FinalRound::time_sustained() {
  Finalist& winner = finalists_.front();
  if (session_.options().objective != Objective::time || !may_reach_power_limit(winner))
    return true;
  std::vector<TimedVariant> variants = {
      {&winner.runnable, winner.expected_us, winner.measured[metric::time]}};
  if (!reaches_power_limit(session_, variants.front())) return true;
  const std::optional<TimedVariant> library = baseline_ ? baseline_->to_time() : std::nullopt;
  if (library) variants.push_back(*library);
  measure_sustained(session_, variants);
  if (library) baseline_->record(variants.back());
  winner.measured.metrics.merge(variants.front().other_metrics);
  winner.outcome = std::move(variants.front().outcome);
  return drop_failed();
}

Verdict FinalRound::decide() {
  const Template& kt = job_.kt;
  Finalist& winner = finalists_.front();
  const PreparedProblem& prepared = evaluator_.prepare();
  Verdict verdict{.configuration = winner.configuration,
                  .timing = winner.measured[metric::time],
                  .timed_on_signed = evaluator_.times_on_signed(),
                  .l2_method = timing_.l2_method,
                  .toolchain = session_.toolchain(),
                  .worst_ulps = winner.worst_ulps,
                  .worst_error = winner.worst_error,
                  .interface = winner.variant->interface,
                  .fills = prepared.constants.fills,
                  .layouts = prepared.constants.layouts,
                  .right_at_other_sizes = valid_at_other_sizes(winner),
                  .range = range_of(job_, winner),
                  .data_sets = winner.data_sets,
                  .in_template_lists = in_template_lists(kt, winner.configuration),
                  .verified_at = winner.passed_at,
                  .size_requirements = size_requirements(kt),
                  .by_default = {job_.defaults, std::nullopt,
                                 evaluator_.variants().default_variant()->interface},
                  .warnings = winner.warnings};
  if (ReferenceDoubt doubt = doubt_reference(job_, measurements_); !doubt.text.empty())
    verdict.warnings.push_back(std::move(doubt.text));
  if (!timing_.warning.empty()) verdict.warnings.push_back(timing_.warning);
  verdict.objective = session_.options().objective;
  for (const Finalist& finalist : finalists_) verdict.finalists.push_back(finalist.measured);
  if (const Finalist* by_default = find_default()) {
    verdict.by_default.timing = by_default->measured[metric::time];
    verdict.by_default.right_at_other_sizes = valid_at_other_sizes(*by_default);
    if (by_default->tuned_size_only || by_default->fails_above)
      verdict.by_default.range = range_of(job_, *by_default);
  }
  if (verdict.objective == Objective::time && !first_is_chosen_)
    verdict.effects = effects_of(kt, session_.device(), session_.policy().least_slowdown,
                                 measurements_.evaluations(), winner.configuration);
  verdict.reference_times = winner.reference_times;
  if (baseline_) verdict.baseline = baseline_->result();
  if (kt.given_reference) {
    verdict.reference_name = kt.given_reference->name;
    verdict.reference_key = kt.given_reference->key;
  }
  for (const auto& data : job_.data_sets) {
    const bool applies = trials_.applies(with_data(kt, job_.scope, data), winner.configuration);
    auto& checked = verdict.checked_data;
    checked.insert(data == job_.problem.data ? checked.begin() : checked.end(),
                   {data->name(), data->digest(kt), applies});
  }
  return verdict;
}

}  // namespace tuner
