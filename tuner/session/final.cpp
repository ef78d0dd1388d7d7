#include "tuner/session/final.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/key.hpp"
#include "tuner/session/energy.hpp"
#include "tuner/session/field.hpp"
#include "tuner/session/odd_sizes.hpp"
#include "tuner/session/work.hpp"

namespace tuner {
namespace {

constexpr int winner_rechecks = 128;
constexpr int finalist_rechecks = 32;

}  // namespace

std::optional<Verdict> settled_verdict(const Job& job, const Lab& lab, const Ledger& ledger) {
  std::optional<Verdict> verdict = unbeaten_verdict(job, lab, ledger);
  if (!verdict || !lab.options().counters || verdict->counters) return verdict;
  return std::nullopt;
}

std::optional<Verdict> Final::run() {
  lab_.progress() = {Progress::Stage::final, ledger_.evaluations().size(), ledger_.failed()};
  if (!evaluator_.prepare().usable) return std::nullopt;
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
  for (admit_field(); !field_.empty() && (!complete || std::ranges::any_of(field_, is_new));
       admit_field()) {
    complete = screen() && time() && recheck();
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
  field_.push_back(
      {configuration, expected_us, evaluator_.variants().request_alone(configuration)});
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

Outcome Final::check_overread(const Runnable& runnable) {
  Reply reply = lab_.client().call(request::CheckOverread{runnable, 16});
  // A kernel may count on the 256-byte alignment that every allocation has.
  if (!reply.outcome.ok() && reply.fault != DeviceError::Kind::illegal_access) {
    reply = lab_.client().call(request::CheckOverread{runnable, 256});
  }
  if (reply.fault != DeviceError::Kind::illegal_access) return reply.outcome;
  return {Status::out_of_bounds,
          "reads past the end of a buffer, which faults when no memory follows it: " +
              reply.outcome.message};
}

Outcome Final::check_thoroughly(const Runnable& runnable) {
  const Outcome outcome = lab_.client().call(request::Check{runnable}).outcome;
  return outcome.ok() ? check_overread(runnable) : outcome;
}

void Final::verify_at(const Problem& problem, std::span<Finalist* const> finalists,
                      bool is_odd_size) {
  const Template& kt = job_.kt;
  const auto applies = [&](const Configuration& each) {
    return requirements_hold(kt, job_.scope, problem, each);
  };
  const std::string sizes = describe(kt, problem);
  std::optional<PreparedProblem> prepared;
  for (Finalist* finalist : finalists) {
    if (!finalist->outcome.ok() || !applies(finalist->configuration)) continue;
    if (kt.default_is_reference() && !applies(job_.defaults)) {
      const std::string warning = fmt::format(
          "not verified at {}, where the default, which is the reference, does not apply", sizes);
      if (!is_odd_size && std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
      return;
    }
    if (!prepared) prepared = evaluator_.prepare_other(problem);
    auto readied =
        evaluator_.ready_at(problem, *prepared, finalist->configuration, *finalist->variant);
    const auto* runnable = std::get_if<Runnable>(&readied);
    finalist->outcome =
        runnable != nullptr
            ? evaluator_.qualified(check_thoroughly(*runnable), *prepared, finalist->configuration)
            : std::get<Outcome>(readied);
    add_context(finalist->outcome, "at " + sizes);
    if (finalist->outcome.ok()) finalist->verified_at.push_back(problem);
    finalist->failed_at_other_size = !finalist->outcome.ok();
  }
}

bool Final::screen() {
  std::vector<Finalist*> newcomers;
  for (Finalist& finalist : field_) {
    if (std::exchange(finalist.screened, true)) continue;
    lab_.loop().run_until([&] { return finalist.variant->state != Variant::State::compiling; });
    auto readied = evaluator_.ready(finalist.configuration, *finalist.variant);
    if (auto* runnable = std::get_if<Runnable>(&readied)) {
      finalist.runnable = std::move(*runnable);
      finalist.outcome = evaluator_.qualified(check_thoroughly(finalist.runnable),
                                              evaluator_.prepare(), finalist.configuration);
    } else {
      finalist.outcome = std::get<Outcome>(readied);
    }
    newcomers.push_back(&finalist);
  }
  for (const Problem& problem : verify_problems(job_.kt, job_.scope))
    verify_at(problem, newcomers, false);
  return drop_failed();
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
    finalist.outcome = reply.outcome;
    finalist.worst_ulps = reply.worst_ulps;
    add_context(finalist.outcome, "right in some runs, but not in all");
    if (!finalist.outcome.ok()) continue;
    finalist.outcome =
        race_checks_.check(finalist.configuration, finalist.runnable, &finalist == &field_.front());
  }
  return drop_failed();
}

// For the winner and the default, unless a `verify` size has done it. A failure here is no
// disgrace, since the template did not ask for it, but it limits the verdict.
void Final::try_odd_sizes(Finalist& winner, Finalist* baseline, Verdict& verdict) {
  std::vector<std::pair<Problem, std::vector<Finalist*>>> trials;
  for (Finalist* finalist : {&winner, baseline == &winner ? nullptr : baseline}) {
    if (finalist == nullptr || !finalist->verified_at.empty()) continue;
    for (const Problem& problem : odd_sizes(job_.kt, job_.scope, finalist->configuration)) {
      auto trial = std::ranges::find(trials, problem, [](const auto& each) { return each.first; });
      if (trial == trials.end()) trial = trials.insert(trial, {problem, {}});
      trial->second.push_back(finalist);
    }
  }
  for (const auto& [problem, finalists] : trials) {
    try {
      verify_at(problem, finalists, true);
    } catch (const InputError&) {
      continue;  // The template makes no sense there: its data come from a file, say.
    }
  }
  const auto travels = [](const Finalist* finalist) {
    return finalist != nullptr && finalist->outcome.ok() && !finalist->verified_at.empty();
  };
  verdict.right_at_other_sizes = travels(&winner);
  verdict.baseline.right_at_other_sizes = travels(baseline);
  if (!winner.outcome.ok()) {
    verdict.warnings.push_back(fmt::format(
        "the winner is only for this size, since it fails {} ({}). Say where it applies "
        "with `require`, or add a `verify` line",
        winner.outcome.message, name_of(winner.outcome.status)));
  }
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
      .interface = winner.variant->interface,
      .fills = prepared.constants.fills,
      .in_template_lists = in_template_lists(kt, winner.configuration),
      .size_requirements = size_requirements(kt),
      .baseline = {job_.defaults, std::nullopt, evaluator_.variants().default_variant()->interface},
      .warnings = prepared.warnings};
  verdict.warnings.insert(verdict.warnings.end(), warnings_.begin(), warnings_.end());
  if (!race_.warning.empty()) verdict.warnings.push_back(race_.warning);
  Finalist* baseline = nullptr;
  for (Finalist& finalist : field_) {
    verdict.finalists.push_back({finalist.configuration, finalist.timing});
    if (lab_.options().objective == Objective::energy) verdict.energies.push_back(finalist.energy);
    if (finalist.configuration == job_.defaults) baseline = &finalist;
  }
  if (baseline != nullptr) verdict.baseline.timing = baseline->timing;
  if (verdict.energies.empty())
    verdict.effects = effects_of(kt, lab_.device(), ledger_.evaluations(), winner.configuration);
  if (!lab_.device().is_cpu()) {
    const Work work =
        work_of({kt, job_.problem, winner.configuration}, verdict.interface, lab_.device());
    verdict.yardsticks =
        lab_.client().call(request::MeasureYardsticks{winner.runnable, work}).yardsticks;
  }
  try_odd_sizes(winner, baseline, verdict);
  verdict.verified_at = winner.verified_at;
  return verdict;
}

}  // namespace tuner
