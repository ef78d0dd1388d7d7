#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/report/document/result_text.hpp"
#include "tuner/tune/check.hpp"

namespace tuner::cli {

ExitCode check_command(const Arguments& arguments) {
  CheckOptions options;
  CommandLine line(
      "check T.kt [options]",
      "Parses a template, counts its configurations, compiles the default and checks the launch\n"
      "arguments against the kernel. It shows registers, spills and occupancy, and needs no GPU.");
  line.flag("all", options.all_variants, "compile every variant");
  line.option("arch", "sm_NN", options.arch,
              "what to compile for (default: the template's first, or sm_90)");
  add_problem_options(line, options.overrides);
  add_param_option(line, options.overrides);
  const CompileArguments compile(line);
  line.cache_option();
  TemplateArguments source(line);
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;
  options.compile = compile.parsed();

  const Template kt = source.load();
  const std::vector<CheckResult> results = check(kt, options, Console(kt).observer());
  if (line.json()) print_json(report::check_json(kt, results));
  bool all_have_one = true;
  for (const CheckResult& result : results) {
    if (!line.json()) print(emphasized(report::check_text(kt, result)));
    all_have_one = all_have_one && std::ranges::any_of(result.variants, [](const auto& each) {
                     return each.outcome.ok();
                   });
  }
  return all_have_one ? ExitCode::done : ExitCode::no_result;
}

}  // namespace tuner::cli
