#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/report/document/result_text.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/workers/compile/compile_options.hpp"

namespace tuner::cli {
namespace {

void notice_if_outdated(const Template& kt, const DeviceInfo& device,
                        std::span<const KernelTable::Choice> choices) {
  std::string current;
  try {
    current = backend_of(device).toolchain(kt, device);
  } catch (const Unavailable&) {
    return;  // A query needs no compiler.
  }
  for (const KernelTable::Choice& choice : choices) {
    const std::string& stored = choice.row.stored->verdict.toolchain;
    if (stored == current) continue;
    print_notice(fmt::format(
        "this was measured with {}, and this machine has {}; `tuner run` will measure it again",
        stored, current));
    return;
  }
}

}  // namespace

ExitCode query_command(const Arguments& arguments) {
  std::string device;
  std::string gpu;
  std::string l2;
  std::string objective;
  Overrides overrides;
  CommandLine line("query T.kt|NAME [options]",
                   "Prints the stored verdict for a device and a size. At a size that was not "
                   "tuned, it gives the\n"
                   "nearest verdict that applies there, or else the default. It never tunes.");
  line.option("device", "0|cpu", device,
              "a device in this machine (default: GPU 0, or the CPU if there is none)");
  line.option("gpu", "NAME", gpu, "a stored GPU, by its name or a part of it; no GPU is needed");
  add_problem_options(line, overrides);
  line.option("l2", "cold|warm", l2, "which results (default: cold if there are any)");
  add_objective_option(line, objective);
  line.cache_option();
  TemplateArguments source(line);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;

  const storage::Cache cache(line.cache_path(), storage::Cache::Access::read);
  const auto [kt, source_key] = source.find(cache);
  const NamedDevice named = find_device(device, gpu, kt.name, cache);
  const KernelTable table(cache, kt, source_key, named.record,
                          {parse_l2(l2), parse_objective(objective)});
  std::vector<KernelTable::Choice> choices;
  std::vector<report::Answer> answers;
  for (const Problem& problem : table.problems(overrides))
    answers.push_back(report::answer_of(choices.emplace_back(table.choose(problem))));
  if (named.present) notice_if_outdated(kt, *named.present, choices);
  const auto is_unchecked = [](const KernelTable::Choice& choice) {
    return choice.row.stored->verdict.checks < current_checks;
  };
  if (std::ranges::any_of(choices, is_unchecked)) print_notice(earlier_checks_notice(kt));

  if (line.json()) {
    print_json(report::query_json(kt, table.device(), answers));
    return ExitCode::done;
  }
  for (const report::Answer& answer : answers)
    print((&answer == answers.data() ? "" : "\n") +
          emphasized(report::query_text(kt, table.device(), answer)));
  return ExitCode::done;
}

}  // namespace tuner::cli
