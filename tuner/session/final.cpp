#include "tuner/session/final.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/key.hpp"
#include "tuner/session/blind_spots.hpp"
#include "tuner/session/energy.hpp"
#include "tuner/session/field.hpp"
#include "tuner/session/larger_sizes.hpp"
#include "tuner/session/reference_doubts.hpp"
#include "tuner/session/work.hpp"

namespace tuner {
namespace {

constexpr int winner_rechecks = 128;
constexpr int finalist_rechecks = 32;

bool travels(const Entrant& entrant) {
  return !entrant.tuned_size_only && !entrant.passed_at.empty();
}

}  // namespace

std::optional<Verdict> settled_verdict(const Job& job, const Lab& lab, const Ledger& ledger) {
  std::optional<Verdict> verdict = unbeaten_verdict(job, lab, ledger);
  if (!verdict || !lab.options().counters || verdict->counters) return verdict;
  return std::nullopt;
}

std::optional<Verdict> Final::run() {
  lab_.progress() = {Progress::Stage::final, ledger_.evaluations().size(), ledger_.failed()};
  if (!evaluator_.prepare().usable) return std::nullopt;
  data_trials_.emplace(trials_);
  const bool only_counts =
      lab_.options().counters && ledger_.evaluations().size() == ledger_.reused();
  if (auto verdict = only_counts ? unbeaten_verdict(job_, lab_, ledger_) : std::nullopt) {
    admit(verdict->configuration, verdict->timing.time_us);
    if (screen()) {
      add_counters(*verdict);
      return verdict;
    }
  }
  // Another process may store a verdict meanwhile, so the field is filled again at the end.
  const auto is_new = [](const Finalist& finalist) { return !finalist.screened; };
  bool complete = false;
  for (admit_field();
       !is_refused() && !field_.empty() && (!complete || std::ranges::any_of(field_, is_new));
       admit_field()) {
    complete = screen() && time() && recheck() && grow();
  }
  if (!refusal_.empty()) {
    ledger_.withdraw_verdict();
    return std::nullopt;
  }
  if (field_.empty()) return std::nullopt;
  Verdict verdict = decide();
  // A standing verdict that the machine kept from running has not been beaten.
  if (auto standing = ledger_.standing_verdict();
      standing && std::ranges::count(rejected_, standing->configuration) != 0) {
    return standing;
  }
  store(verdict);
  if (lab_.options().counters) add_counters(verdict);
  return verdict;
}

bool Final::is_refused() {
  const ReferenceDoubt doubt = doubt_reference(job_, ledger_);
  if (refusal_.empty() && doubt.is_grave) refusal_ = doubt.text;
  return !refusal_.empty();
}

void Final::store(const Verdict& verdict) {
  ledger_.record(verdict,
                 {*field_.front().variant->image, evaluator_.variants().default_variant()->ptx});
}

void Final::add_counters(Verdict& verdict) {
  if (lab_.device().is_cpu()) {
    verdict.counters_refusal = "the cpu device has none";
    return;
  }
  const Reply reply =
      lab_.client().call(request::ReadCounters{field_.front().runnable, verdict.timing.time_us});
  if (!reply.counters) {
    verdict.counters_refusal =
        reply.outcome.message + (reply.hint.empty() ? "" : "; " + reply.hint);
    return;
  }
  verdict.counters = reply.counters;
  store(verdict);
}

void Final::admit_field() {
  for (const Evaluation* evaluation : field_of(job_, lab_, ledger_)) {
    admit(evaluation->configuration, *evaluation->search_us);
  }
  if (const auto standing = ledger_.standing_verdict()) {
    const Evaluation* known = ledger_.find(standing->configuration);
    if (known != nullptr && !known->outcome.ok()) {
      rejected_.push_back(standing->configuration);
      ledger_.record_failure(standing->configuration, known->outcome);
    }
    admit(standing->configuration, standing->timing.time_us);
  }
}

void Final::admit(const Configuration& configuration, double expected_us) {
  if (std::ranges::count(field_, configuration, &Finalist::configuration) != 0) return;
  if (std::ranges::count(rejected_, configuration) != 0) return;
  field_.push_back({{.configuration = configuration,
                     .expected_us = expected_us,
                     .variant = evaluator_.variants().request_alone(configuration),
                     .blind_spots = blind_spots_of(trials_)}});
  race_checks_.expect(configuration);
}

bool Final::drop_failed() {
  return field_.remove_if([this](const Finalist& finalist) {
    if (finalist.outcome.ok()) return false;
    rejected_.push_back(finalist.configuration);
    ledger_.record_failure(finalist.configuration, finalist.outcome, finalist.failed_at_other_size);
    return true;
  }) == 0;
}

bool Final::screen() {
  std::vector<Entrant*> newcomers;
  for (Finalist& finalist : field_) {
    if (std::exchange(finalist.screened, true)) continue;
    lab_.loop().run_until([&] { return finalist.variant->state != Variant::State::compiling; });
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

bool Final::time() {
  std::vector<Racer> racers;
  for (const Finalist& finalist : field_)
    racers.push_back({&finalist.runnable, finalist.expected_us});
  race_ = race(lab_, racers);
  std::vector<Energy> energies(racers.size());
  if (lab_.options().objective == Objective::energy &&
      std::ranges::all_of(racers, &Outcome::ok, &Racer::outcome)) {
    energies = race_for_energy(lab_, racers);
  }
  for (std::size_t index = 0; Finalist& finalist : field_) {
    finalist.timing = racers[index].timing;
    finalist.energy = energies[index];
    finalist.outcome = std::move(racers[index++].outcome);
  }
  field_.sort([](const Finalist& one, const Finalist& other) {
    return std::pair(one.energy.joules, one.timing.time_us) <
           std::pair(other.energy.joules, other.timing.time_us);
  });
  return drop_failed();
}

bool Final::recheck() {
  const Pace& pace = lab_.pace();
  for (Finalist& finalist : field_) {
    const Reply reply = lab_.client().call(
        &finalist == &field_.front()
            ? request::Check{finalist.runnable, 4, winner_rechecks, pace.winner_recheck_s}
            : request::Check{finalist.runnable, 1, finalist_rechecks, pace.finalist_recheck_s});
    finalist.worst_ulps = reply.worst_ulps;
    finalist.worst_error = reply.worst_error;
    finalist.outcome =
        evaluator_.qualified(reply.outcome, evaluator_.prepare(), finalist.configuration);
    add_context(finalist.outcome, "right in some runs, but not in all");
    if (!finalist.outcome.ok()) continue;
    finalist.outcome =
        race_checks_.check(finalist.configuration, finalist.runnable, &finalist == &field_.front());
  }
  return drop_failed();
}

Final::Finalist* Final::find_default() {
  const auto found = std::ranges::find(field_, job_.defaults, &Finalist::configuration);
  return found == field_.end() ? nullptr : &*found;
}

// Large problems take time, so only those that will be served are tried there.
bool Final::grow() {
  Finalist& winner = field_.front();
  if (std::exchange(winner.grown, true)) return true;
  // These come first, or they would wait for the large problems' memory to be cleared.
  if (!lab_.device().is_cpu()) {
    const Work work = work_of({job_.kt, job_.problem, winner.configuration},
                              winner.variant->interface, lab_.device());
    winner.yardsticks =
        lab_.client().call(request::MeasureYardsticks{winner.runnable, work}).yardsticks;
  }
  std::vector<Entrant*> entrants = {&winner};
  if (Finalist* baseline = find_default(); baseline != nullptr && baseline != &winner)
    entrants.push_back(baseline);
  for (Entrant* each : entrants) race_checks_.check_at_odd_size(trials_, *each, each == &winner);
  if (winner.outcome.ok()) try_larger_sizes(trials_, still_right(entrants));
  for (Entrant* each : still_right(entrants))
    race_checks_.check_at_larger_size(trials_, *each, each == &winner);
  size_trials_.explain_limit(winner);
  lab_.client().submit(request::Release{}, [](const Reply&) {});
  return drop_failed();
}

Verdict Final::decide() {
  const Template& kt = job_.kt;
  Finalist& winner = field_.front();
  const PreparedProblem& prepared = evaluator_.prepare();
  Verdict verdict{
      .configuration = winner.configuration,
      .timing = winner.timing,
      .l2_method = race_.l2_method,
      .toolchain = lab_.toolchain(),
      .worst_ulps = winner.worst_ulps,
      .worst_error = winner.worst_error,
      .interface = winner.variant->interface,
      .fills = prepared.constants.fills,
      .right_at_other_sizes = travels(winner),
      .range = range_of(job_, winner),
      .data_sets = winner.data_sets,
      .in_template_lists = in_template_lists(kt, winner.configuration),
      .verified_at = winner.passed_at,
      .size_requirements = size_requirements(kt),
      .baseline = {job_.defaults, std::nullopt, evaluator_.variants().default_variant()->interface},
      .warnings = winner.warnings};
  if (ReferenceDoubt doubt = doubt_reference(job_, ledger_); !doubt.text.empty())
    verdict.warnings.push_back(std::move(doubt.text));
  if (!race_.warning.empty()) verdict.warnings.push_back(race_.warning);
  for (const Finalist& finalist : field_) {
    verdict.finalists.push_back({finalist.configuration, finalist.timing});
    if (lab_.options().objective == Objective::energy) verdict.energies.push_back(finalist.energy);
  }
  if (const Finalist* baseline = find_default()) {
    verdict.baseline.timing = baseline->timing;
    verdict.baseline.right_at_other_sizes = travels(*baseline);
    if (baseline->tuned_size_only || baseline->fails_above)
      verdict.baseline.range = range_of(job_, *baseline);
  }
  if (verdict.energies.empty())
    verdict.effects = effects_of(kt, lab_.device(), ledger_.evaluations(), winner.configuration);
  verdict.yardsticks = winner.yardsticks;
  return verdict;
}

}  // namespace tuner
