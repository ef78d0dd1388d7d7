#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/language/shapes_file.hpp"
#include "tuner/report/document/result_text.hpp"
#include "tuner/report/document/rule_text.hpp"
#include "tuner/tune/device_session.hpp"
#include "tuner/workers/mpi/coordinator.hpp"
#include "tuner/workers/mpi/mpi_library.hpp"
#include "tuner/workers/mpi/relay.hpp"

namespace tuner::cli {
namespace {

// The options as typed.
struct RunArguments {
  std::string device;
  std::string strategy = "auto";
  std::string budget;
  std::string seed = "0";
  std::string timeout;
  std::string l2;
  std::string objective = "time";
  std::string variants;
  bool mpi = false;
  bool verbose = false;
};

void apply(const RunArguments& typed, TuneOptions& options) {
  options.strategy = parse_strategy(typed.strategy);
  if (typed.budget.find_first_not_of("-.0123456789") != std::string::npos) {
    options.budget_s = parse_seconds(typed.budget, "--budget");
  } else if (!typed.budget.empty()) {
    options.budget_configurations = parse_count(typed.budget, "--budget", 1);
  }
  options.seed = parse_count(typed.seed, "--seed", 0);
  if (!typed.timeout.empty()) options.timeout_s = parse_seconds(typed.timeout, "--timeout");
  options.cold_l2 = parse_l2(typed.l2).value_or(true);
  options.objective = parse_objective(typed.objective).value_or(Objective::time);
  if (!typed.variants.empty()) options.variants = parse_count(typed.variants, "--variants", 1);
}

// "all" is left for each process to spell out.
std::vector<std::string> wanted_devices(const RunArguments& typed) {
  return typed.device == "all" ? std::vector{typed.device} : parse_devices(typed.device);
}

ComputeResources resources_for(const std::vector<std::string>& devices, TuneOptions options,
                               Coordinator* coordinator, const Observer& observer) {
  if (coordinator != nullptr)
    return coordinator->collect_ranks(resources_of_rank(devices, options.compile.jobs),
                                      options.compile, observer);
  if (devices.size() > 1 || devices.front() == "all")
    return local_resources(devices, options.compile, observer);
  // With one device, this process need not start the driver itself.
  options.device = devices.front();
  return {.groups = {device_group_of(options)}};
}

// The variants of a rule wait for the last of them.
void print_last(const Template& kt, std::span<const TuningResult> results, bool verbose) {
  const std::optional<Verdict>& verdict = results.back().verdict;
  const bool is_rule = verdict && verdict->rule;
  const std::size_t count = is_rule ? verdict->rule->variants.size() : 1;
  if (is_rule && verdict->place_in_rule + 1 != count) return;
  print((results.size() == count ? "" : "\n") +
        emphasized(is_rule ? report::rule_run_text(kt, results.last(count), verbose)
                           : report::run_text(kt, results.back(), verbose)));
}

// `coordinator` is null without MPI.
ExitCode tune_and_print(const CommandLine& line, const TemplateArguments& source,
                        const RunArguments& typed, const TuneOptions& options,
                        Coordinator* coordinator, const Stopwatch& stopwatch) {
  const Template kt = source.load();
  const std::vector<std::string> devices = wanted_devices(typed);
  storage::Cache cache(line.cache_path(), storage::Cache::Access::write);
  Console console(kt);
  std::vector<TuningResult> results;
  tune(kt, cache, options, resources_for(devices, options, coordinator, console.observer()),
       console.observer(), [&](TuningResult result) {
         console.clear();
         if (line.json() && !result.verdict)
           std::fputs(report::run_text(kt, result, false).c_str(), stderr);
         results.push_back(std::move(result));
         if (!line.json()) print_last(kt, results, typed.verbose);
       });
  if (const std::string table = report::sizes_text(kt, results); !line.json() && !table.empty())
    print("\n" + emphasized(table));
  if (line.json()) print_json(report::run_json(kt, results, stopwatch.seconds()));
  const bool all_decided = std::ranges::all_of(
      results, [](const TuningResult& each) { return each.verdict.has_value(); });
  return all_decided ? ExitCode::done : ExitCode::no_result;
}

}  // namespace

ExitCode run_command(const Arguments& arguments) {
  const Stopwatch stopwatch;
  RunArguments typed;
  TuneOptions options;
  CommandLine line(
      "run T.kt [options]",
      "Compiles the variants of a template, checks and times each, prints the verdict and stores\n"
      "every result. What the cache already holds is not measured again.");
  line.option("device", "0|0,1|all|cpu", typed.device,
              "where to tune (default: GPU 0, or the CPU if there is none)");
  line.flag("mpi", typed.mpi, "share the work between the ranks that mpirun or srun has started");
  line.flag("own-gpu", options.own_gpu,
            "tune even under MPS, where a faulting variant kills other programs on the GPU");
  add_problem_options(line, options.overrides);
  std::string shapes;
  add_shapes_option(line, shapes);
  line.option(
      "variants", "N", typed.variants,
      "serve all the sizes by a rule with at most so many (default: 12, for ranges and --shapes)");
  add_param_option(line, options.overrides);
  line.option("strategy", "NAME", typed.strategy,
              "auto|exhaustive|random|hill-climb|model (default: auto)");
  line.option("budget", "N|TIME", typed.budget,
              "the most configurations, reused ones included, or a time such as 30s; for each "
              "device and size, or for a whole rule");
  line.option("seed", "N", typed.seed, "the seed of the search (default: 0)");
  line.option("timeout", "TIME", typed.timeout,
              "the limit for one run (default: 10s, or 60s on the CPU)");
  line.option("l2", "cold|warm", typed.l2, "whether a run finds its data in L2 (default: cold)");
  line.option("objective", "time|sustained|energy", typed.objective,
              "what the winner is to need least of (default: time)");
  line.flag("counters", options.counters, "read the GPU's hardware counters for the winner");
  const CompileArguments compile(line);
  line.flag("force", options.force, "measure again what is stored");
  line.flag("verbose,v", typed.verbose, "also show the finalists, and where the time went");
  line.cache_option();
  TemplateArguments source(line);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;
  apply(typed, options);
  if (!shapes.empty()) options.overrides.shapes = load_shapes(shapes);
  options.compile = compile.parsed();
  options.exits_after = true;

  if (!typed.mpi) {
    if (launched_ranks() > 1)
      print_notice("this is one of several ranks, and tunes alone; --mpi would share the work");
    return tune_and_print(line, source, typed, options, nullptr, stopwatch);
  }
  const std::vector<std::string> devices = wanted_devices(typed);
  MpiChannel channel;
  if (channel.rank() != 0) {
    serve_rank_zero(channel, resources_of_rank(devices, options.compile.jobs),
                    options.compile.worker_program);
    return ExitCode::done;
  }
  Coordinator coordinator(channel);
  return tune_and_print(line, source, typed, options, &coordinator, stopwatch);
}

}  // namespace tuner::cli
