#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/language/shapes_file.hpp"
#include "tuner/report/document/result_text.hpp"
#include "tuner/report/document/rule_text.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/support/text.hpp"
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
  CommandLine line(
      "query T.kt|NAME [options]",
      "Prints the stored verdict for a device and a size. At a size that was not "
      "tuned, it gives the\n"
      "variant that a rule has for it, else the nearest verdict that applies there, or else the\n"
      "default. It never tunes.");
  line.option("device", "0|cpu", device,
              "a device in this machine (default: GPU 0, or the CPU if there is none)");
  line.option("gpu", "NAME", gpu, "a stored GPU, by its name or a part of it; no GPU is needed");
  add_problem_options(line, overrides);
  std::string shapes;
  add_shapes_option(line, shapes);
  line.option("l2", "cold|warm", l2, "which results (default: cold if there are any)");
  add_objective_option(line, objective);
  line.cache_option();
  TemplateArguments source(line);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;
  if (!shapes.empty()) overrides.shapes = load_shapes(shapes);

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

  std::vector<StoredRule> rules = table.rules();
  std::erase_if(rules, [&](const StoredRule& rule) {
    return std::ranges::none_of(answers,
                                [&](const auto& each) { return each.problem.fixed == rule.fixed; });
  });
  if (line.json()) {
    Json json = report::query_json(kt, table.device(), answers);
    json["rules"] = Json::array();
    for (const StoredRule& rule : rules)
      json["rules"].push_back(report::rule_json(kt, table.device(), rule));
    print_json(json);
    return ExitCode::done;
  }
  const bool asks_for_range = !overrides.shapes && has_ranges(kt, overrides);
  std::vector<std::string> parts;
  for (const report::Answer& answer : answers) {
    if (!asks_for_range || answer.stored == nullptr || !answer.stored->verdict.rule)
      parts.push_back(emphasized(report::query_text(kt, table.device(), answer)));
  }
  for (const StoredRule& rule : rules) {
    if (asks_for_range || (overrides.sizes.empty() && !overrides.shapes))
      parts.push_back(emphasized(report::rule_text(kt, table.device(), rule)));
  }
  print(join(parts, "\n"));
  return ExitCode::done;
}

}  // namespace tuner::cli
