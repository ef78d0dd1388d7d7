#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/result_text.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/session/coverage.hpp"
#include "tuner/session/target.hpp"

namespace tuner::cli {
namespace {

void notice_if_outdated(const Template& kt, const DeviceInfo& device,
                        std::span<const Answer> answers) {
  std::string current;
  try {
    current = toolchain_of(kt, device);
  } catch (const Unavailable&) {
    return;  // A query needs no compiler.
  }
  for (const Answer& answer : answers) {
    const std::string& stored = answer.choice.entry.verdict.toolchain;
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
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;

  const storage::Cache cache(line.cache_path(), storage::Cache::Access::read);
  const auto [kt, source_key] = find_template(line.operands().front(), cache);
  const NamedDevice named = find_device(device, gpu, kt.name, cache);
  const Verdicts verdicts(cache, kt, source_key, named.record, parse_l2(l2),
                          Verdicts::Reading::verdicts, parse_objective(objective));
  std::vector<Answer> answers;
  for (const Problem& problem : verdicts.problems(overrides))
    answers.push_back({problem, verdicts.choose(problem)});
  if (named.present) notice_if_outdated(kt, *named.present, answers);
  const auto is_unchecked = [](const Answer& answer) {
    return answer.choice.entry.verdict.checks < current_checks;
  };
  if (std::ranges::any_of(answers, is_unchecked)) print_notice(earlier_checks_notice(kt));

  if (line.json()) {
    print_json(query_json(kt, verdicts.device(), answers));
    return ExitCode::done;
  }
  for (const Answer& answer : answers)
    print((&answer == answers.data() ? "" : "\n") + query_text(kt, verdicts.device(), answer));
  return ExitCode::done;
}

}  // namespace tuner::cli
