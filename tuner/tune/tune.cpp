#include "tuner/tune/tune.hpp"

#include <algorithm>
#include <utility>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/tune/final/energy.hpp"
#include "tuner/tune/final/final_round.hpp"
#include "tuner/tune/search/search_loop.hpp"
#include "tuner/workers/compile/compile_options.hpp"

namespace tuner {
namespace {

// Only `auto` without a budget ends by its own judgement, which another run could not retrace.
std::optional<std::string> search_signature(const DeviceSession& session, const ParamSpace& space) {
  const TuneOptions& options = session.options();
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
      .add(session.toolchain())
      .add(milliseconds(session.timeout_s()))
      .add(milliseconds(options.compile.timeout_s))
      .hex();
}

// The same error in every variant is a mistake in the source, unless it was put there on purpose.
void throw_if_source_is_broken(const Template& kt, const MeasurementLog& measurements) {
  const Outcome& first = measurements.evaluations().front().outcome;
  const std::string_view error =
      std::string_view(first.message).substr(0, first.message.find('\n'));
  const auto says = [&](std::string_view words) {
    return error.find(words) != std::string_view::npos;
  };
  if (says("#error") || says("static assertion") || says("static_assert") || says("the compiler") ||
      says("too much shared")) {
    return;
  }
  const bool all_alike =
      std::ranges::all_of(measurements.evaluations(), [&](const Evaluation& each) {
        return each.outcome.status == Status::compile_error &&
               each.outcome.message.starts_with(error);
      });
  if (all_alike) throw compile_error(kt, first.message);
}

void tune_problem(const Job& job, const ParamSpace& space, DeviceSession& session,
                  MeasurementLog& measurements, TuningResult& result) {
  Profile& profile = result.profile;
  const std::size_t restarts = session.workers().restarts();
  Stopwatch stopwatch;
  std::optional<Evaluator> evaluator;
  const auto signature = search_signature(session, space);
  const bool searched = signature && measurements.find(job.defaults) != nullptr &&
                        measurements.outdated().empty() &&
                        measurements.cache().has_finished_search(measurements.task(), *signature);
  if (!searched) {
    SearchLoop(job, session, space, measurements, evaluator, profile).run();
    if (signature && measurements.all_stored())
      measurements.cache().put_finished_search(measurements.task(), *signature);
  }
  const double prepared_in_search = profile.preparing;
  profile.searching = stopwatch.lap() - prepared_in_search;
  throw_if_source_is_broken(job.kt, measurements);

  result.measured = measurements.evaluations().size() - measurements.reused();
  if (result.measured == 0) result.verdict = settled_verdict(job, session, measurements);
  if (!result.verdict && (measurements.best() != nullptr || measurements.standing_verdict())) {
    if (!evaluator) evaluator.emplace(job, session, profile);
    FinalRound final(job, session, measurements, *evaluator);
    result.verdict = final.run();
    result.refusal = final.refusal();
    session.workers().lead().held_final = true;
  }
  profile.final = stopwatch.lap() - (profile.preparing - prepared_in_search);
  profile.restarts = session.workers().restarts() - restarts;
}

void tune_with(CompileCache& compile_cache, const DeviceGroup& group, storage::Cache& cache,
               const std::function<void(TuningResult)>& on_result) {
  const Template& kt = compile_cache.kt();
  const TuneOptions& options = compile_cache.options();
  Stopwatch stopwatch;
  const auto values = param_values(kt, options.overrides);
  const storage::Source source = to_record(kt);
  const std::vector<storage::Source> versions = cache.sources(kt.name);
  const bool is_new = std::ranges::count(versions, source.key, &storage::Source::key) == 0;
  DeviceSession session(compile_cache, group, is_new || options.force);
  require_objective(session);
  if (kt.reference_is_on_host() && !session.capabilities().calls_host_functions) {
    throw InputError(kt.references.front().position,
                     "the cpu device cannot run a `reference` that is a host function",
                     "use a GPU, or give the right values with `expect` or a kernel");
  }
  const storage::Device device = to_record(session.device());
  const Scope general{.device = facts_of(session.device()),
                      .size_of = compiled_sizes(kt, std::nullopt, session.arch(), session.pool())};

  // A size that no configuration suits is refused before any other is tuned.
  const std::vector<Problem> problems = list_problems(kt, options.overrides, general);
  std::vector<std::pair<Scope, Configuration>> starts;
  DataSets named_data;
  for (const Problem& problem : problems) {
    if (!problem.data->digest(kt).empty() && std::ranges::count(named_data, problem.data) == 0)
      named_data.push_back(problem.data);
    const Scope scope{.problem = &problem,
                      .device = general.device,
                      .size_of = compiled_sizes(kt, problem, session.arch(), session.pool())};
    starts.emplace_back(scope, default_configuration(kt, scope));
  }
  for (const auto& [scope, defaults] : starts) {
    const Problem& problem = *scope.problem;
    const ParamSpace space(kt, scope, values);
    const Job job{kt, problem, scope, defaults, named_data};
    TuningResult result{session.device(), problem, space.space().size(), options.strategy};
    cache.put(device);
    cache.put(source);
    MeasurementLog measurements(job, session, space, cache,
                                {kt.name, source.key, device.key, problem_json(kt, problem),
                                 method_json(kt, options.cold_l2, defaults, problem.data.get())},
                                result.profile);
    result.profile.starting = stopwatch.seconds();
    tune_problem(job, space, session, measurements, result);
    result.reused = measurements.reused();
    result.evaluations = measurements.take_evaluations();
    session.progress() = {};
    result.contributions = session.workers().take_contributions();
    on_result(std::move(result));
    stopwatch = {};
  }
  if (options.exits_after && !session.capabilities().runs_on_host) session.workers().disown();
}

// An `arch` line that rules out some of the models does not keep the others from being tuned.
void drop_unfit_groups(const Template& kt, std::vector<DeviceGroup>& groups,
                       const Observer& observer) {
  for (auto group = groups.begin(); group != groups.end() && groups.size() > 1;) {
    try {
      arch_for(kt, *group->model);
      ++group;
    } catch (const Unavailable& error) {
      observer.on_notice(error.message() + ", so that is left out");
      group = groups.erase(group);
    }
  }
}

}  // namespace

void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options,
          const Observer& observer, const std::function<void(TuningResult)>& on_result) {
  tune(kt, cache, options, ComputeResources{{device_group_of(options)}}, observer, on_result);
}

void tune(const Template& kt, storage::Cache& cache, const TuneOptions& options,
          ComputeResources resources, const Observer& observer,
          const std::function<void(TuningResult)>& on_result) {
  drop_unfit_groups(kt, resources.groups, observer);
  CompileCache compile_cache(kt, options, observer, resources);
  for (const DeviceGroup& group : resources.groups)
    tune_with(compile_cache, group, cache, on_result);
}

}  // namespace tuner
