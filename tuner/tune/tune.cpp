#include "tuner/tune/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/results/records.hpp"
#include "tuner/results/stored_device.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/tune/broken_source.hpp"
#include "tuner/tune/final/energy.hpp"
#include "tuner/tune/final/final_round.hpp"
#include "tuner/tune/rule/tune_rule.hpp"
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
  throw_if_source_is_broken(job.kt, measurements.evaluations());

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

void require_plain_timing(const Template& kt, const TuneOptions& options) {
  const auto refuse = [](std::string_view what) {
    throw InputError(fmt::format("a rule for many shapes cannot be tuned with {}", what),
                     "list the sizes to tune, without ranges, --shapes or --variants");
  };
  if (options.objective != Objective::time) refuse("another objective than time");
  if (options.counters) refuse("--counters");
  if (!kt.given_digest.empty()) refuse("given arrays, which have one size");
  if (!kt.data_folders.empty() || !options.overrides.data.empty() || has_sizes_from_files(kt))
    refuse("data sets, whose files give the sizes");
}

// False if there is only one shape, which needs no rule.
bool tune_rules(DeviceSession& session, storage::Cache& cache, const storage::Source& source,
                const Scope& general, const std::function<void(TuningResult)>& on_result) {
  const Template& kt = session.compile_cache().kt();
  const TuneOptions& options = session.options();
  const storage::Device device = record_in(cache, session.device());
  const auto combinations = fixed_combinations(kt, options.overrides);
  for (const std::vector<Literal>& fixed : combinations) {
    const Problem blank{std::vector<std::int64_t>(kt.sizes.size()), fixed,
                        data_sets(kt, {}).front()};
    const Scope scope{.problem = &blank,
                      .device = general.device,
                      .size_of = compiled_sizes(kt, blank, session.arch(), session.pool())};
    const ShapeSet shapes(kt, options.overrides, scope);
    if (shapes.axes().empty() && &fixed == combinations.data()) return false;
    cache.put(device);
    cache.put(source);
    RuleJob job{kt, session, cache, {kt.name, source.key, device.key}, scope, shapes};
    if (options.budget_s) job.budget_s = *options.budget_s / combinations.size();
    if (options.budget_configurations)
      job.budget_configurations =
          std::max<std::uint64_t>(*options.budget_configurations / combinations.size(), 1);
    for (TuningResult& result : tune_rule(job)) on_result(std::move(result));
  }
  return true;
}

void tune_with(CompileCache& compile_cache, const DeviceGroup& group, storage::Cache& cache,
               const std::function<void(TuningResult)>& on_result) {
  const Template& kt = compile_cache.kt();
  const TuneOptions& options = compile_cache.options();
  Stopwatch stopwatch;
  const auto values = param_values(kt, options.overrides);
  const bool wants_rule = options.variants || has_ranges(kt, options.overrides);
  if (wants_rule) require_plain_timing(kt, options);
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
  const storage::Device device = record_in(cache, session.device());
  const Scope general{.device = facts_of(session.device()),
                      .size_of = compiled_sizes(kt, std::nullopt, session.arch(), session.pool())};

  const std::vector<Problem> problems =
      wants_rule && tune_rules(session, cache, source, general, on_result)
          ? std::vector<Problem>()
          : list_problems(kt, options.overrides, general);
  // A size that no configuration suits is refused before any other is tuned.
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
