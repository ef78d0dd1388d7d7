#include "tuner/session/tune.hpp"

#include <algorithm>
#include <utility>

#include "tuner/session/energy.hpp"
#include "tuner/session/final.hpp"
#include "tuner/session/records.hpp"
#include "tuner/session/search_loop.hpp"
#include "tuner/session/target.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

// Only `auto` without a budget ends by its own judgement, which another run could not retrace.
std::optional<std::string> search_signature(const Lab& lab, const ParamSpace& space) {
  const TuneOptions& options = lab.options();
  if (options.strategy != search::Kind::automatic || options.budget_configurations ||
      options.budget_s) {
    return std::nullopt;
  }
  const auto milliseconds = [](double seconds) {
    return static_cast<std::int64_t>(seconds * 1000);
  };
  return Hasher()
      .add(space.digest())
      .add(options.seed)
      .add(lab.toolchain())
      .add(milliseconds(lab.timeout_s()))
      .add(milliseconds(options.compile.timeout_s))
      .hex();
}

// The same error in every variant is a mistake in the source, unless it was put there on purpose.
void throw_if_source_is_broken(const Template& kt, const Ledger& ledger) {
  const Outcome& first = ledger.evaluations().front().outcome;
  const std::string_view error =
      std::string_view(first.message).substr(0, first.message.find('\n'));
  const auto says = [&](std::string_view words) {
    return error.find(words) != std::string_view::npos;
  };
  if (says("#error") || says("static assertion") || says("static_assert") || says("the compiler") ||
      says("too much shared")) {
    return;
  }
  const bool all_alike = std::ranges::all_of(ledger.evaluations(), [&](const Evaluation& each) {
    return each.outcome.status == Status::compile_error && each.outcome.message.starts_with(error);
  });
  if (all_alike) throw compile_error(kt, first.message);
}

void tune_problem(const Job& job, const ParamSpace& space, Lab& lab, Ledger& ledger,
                  TuningResult& result) {
  Profile& profile = result.profile;
  const std::size_t restarts = lab.stations().restarts();
  Stopwatch stopwatch;
  std::optional<Evaluator> evaluator;
  const auto signature = search_signature(lab, space);
  const bool searched = signature && ledger.find(job.defaults) != nullptr &&
                        ledger.outdated().empty() &&
                        ledger.cache().has_finished_search(ledger.task(), *signature);
  if (!searched) {
    SearchLoop(job, lab, space, ledger, evaluator, profile).run();
    if (signature && ledger.all_stored())
      ledger.cache().put_finished_search(ledger.task(), *signature);
  }
  const double prepared_in_search = profile.preparing;
  profile.searching = stopwatch.lap() - prepared_in_search;
  throw_if_source_is_broken(job.kt, ledger);

  result.measured = ledger.evaluations().size() - ledger.reused();
  if (result.measured == 0) result.verdict = settled_verdict(job, lab, ledger);
  if (!result.verdict && (ledger.best() != nullptr || ledger.standing_verdict())) {
    if (!evaluator) evaluator.emplace(job, lab, profile);
    Final final(job, lab, ledger, *evaluator);
    result.verdict = final.run();
    result.refusal = final.refusal();
    lab.stations().lead().held_final = true;
  }
  profile.final = stopwatch.lap() - (profile.preparing - prepared_in_search);
  profile.restarts = lab.stations().restarts() - restarts;
}

void tune_with(Workshop& workshop, const Team& team, storage::Cache& cache,
               const std::function<void(TuningResult)>& on_result) {
  const Template& kt = workshop.kt();
  const TuneOptions& options = workshop.options();
  Stopwatch stopwatch;
  const auto values = param_values(kt, options.overrides);
  const storage::Source source = to_record(kt);
  const std::vector<storage::Source> versions = cache.sources(kt.name);
  const bool is_new = std::ranges::count(versions, source.key, &storage::Source::key) == 0;
  Lab lab(workshop, team, is_new || options.force);
  require_objective(lab);
  const storage::Device device = to_record(lab.device());
  const Scope general{.device = facts_of(lab.device()),
                      .size_of = compiled_sizes(kt, std::nullopt, lab.arch(), lab.pool())};

  // A size that no configuration suits is refused before any other is tuned.
  const std::vector<Problem> problems = list_problems(kt, options.overrides, general);
  std::vector<std::pair<Scope, Configuration>> starts;
  for (const Problem& problem : problems) {
    const Scope scope{.problem = &problem,
                      .device = general.device,
                      .size_of = compiled_sizes(kt, problem, lab.arch(), lab.pool())};
    starts.emplace_back(scope, default_configuration(kt, scope));
  }
  for (const auto& [scope, defaults] : starts) {
    const Problem& problem = *scope.problem;
    const ParamSpace space(kt, scope, values);
    const Job job{kt, problem, scope, defaults};
    TuningResult result{lab.device(), problem, space.space().size(), options.strategy};
    cache.put(device);
    cache.put(source);
    Ledger ledger(job, lab, space, cache,
                  {kt.name, source.key, device.key, problem_json(kt, problem),
                   method_json(kt, options.cold_l2, defaults)},
                  result.profile);
    result.profile.starting = stopwatch.seconds();
    tune_problem(job, space, lab, ledger, result);
    result.reused = ledger.reused();
    result.evaluations = ledger.take_evaluations();
    lab.progress() = {};
    result.contributions = lab.stations().take_contributions();
    on_result(std::move(result));
    stopwatch = {};
  }
  if (options.exits_after && !lab.device().is_cpu()) lab.stations().disown();
}

// An `arch` line that rules out some of the models does not keep the others from being tuned.
void drop_unfit_teams(const Template& kt, std::vector<Team>& teams, const Observer& observer) {
  for (auto team = teams.begin(); team != teams.end() && teams.size() > 1;) {
    try {
      arch_for(kt, *team->model);
      ++team;
    } catch (const Unavailable& error) {
      observer.on_notice(error.message() + ", so that is left out");
      team = teams.erase(team);
    }
  }
}

}  // namespace

void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options,
          const Observer& observer, const std::function<void(TuningResult)>& on_result) {
  tune(kt, cache, options, Fleet{{team_of(options)}}, observer, on_result);
}

void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options, Fleet fleet,
          const Observer& observer, const std::function<void(TuningResult)>& on_result) {
  drop_unfit_teams(kt, fleet.teams, observer);
  Workshop workshop(kt, options, observer, fleet);
  for (const Team& team : fleet.teams) tune_with(workshop, team, cache, on_result);
}

}  // namespace tuner
