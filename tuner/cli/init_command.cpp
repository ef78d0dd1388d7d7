#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/command.hpp"
#include "tuner/cli/output_file.hpp"
#include "tuner/import/init/first_template.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/planning/lower.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

namespace fs = std::filesystem;

Json init_json(const init::FirstTemplate& made, const fs::path& output) {
  Json to_confirm = Json::array();
  for (const auto& [line, directive, question] : made.written.remarks) {
    to_confirm.push_back({{"line", line}, {"directive", directive}, {"question", question}});
  }
  return {{"template", output.stem().string()},
          {"path", output.string()},
          {"kernel", made.kernel},
          {"other_kernels", made.other_kernels},
          {"confirm", to_confirm}};
}

std::string init_text(const init::FirstTemplate& made, const std::string& output) {
  std::string text = fmt::format("wrote {} for {}, with {} to confirm\n", output, made.kernel,
                                 count_of(std::ssize(made.written.remarks), "line"));
  for (const auto& [line, directive, question] : made.written.remarks) {
    text += fmt::format("  {}:{}: {}\n      {}\n", output, line, directive, question);
  }
  return text + fmt::format("next: tuner check {0}, then tuner run {0}\n", output);
}

// As far as that takes no compiler. Throws InputError at the line that is to blame.
void check_default_launch(const Template& kt) {
  const DeviceInfo gpu = typical_gpu(90);
  Scope scope{.device = facts_of(gpu), .size_of = [](std::size_t) { return 1; }};
  const Problem problem = list_problems(kt, {}, scope).front();
  scope.problem = &problem;
  const Configuration defaults = default_configuration(kt, scope);
  scope.configuration = &defaults;
  const Launch& launch = kt.launches.front();
  Geometry geometry;
  for (std::size_t axis = 0; axis < geometry.grid.size(); ++axis) {
    geometry.grid[axis] = launch.grid[axis].evaluate(scope);
    geometry.block[axis] = launch.block[axis].evaluate(scope);
  }
  for (const auto find_obstacle : {block_obstacle, grid_obstacle}) {
    if (const auto obstacle = find_obstacle(gpu, {.registers = 1}, geometry))
      throw InputError(launch.position, *obstacle, "the file did not show how this is launched");
  }
}

}  // namespace

ExitCode init_command(const Arguments& arguments) {
  std::string kernel;
  std::string named_output;
  bool force = false;
  SourceFlags flags;
  CommandLine line(
      "init FILE.cu [options]",
      "Writes a first template round a kernel of an existing file, which it includes and does\n"
      "not change. The lines that are guesses are marked CONFIRM.");
  line.option("kernel", "NAME", kernel, "which kernel (default: the first)");
  line.option("output,o", "T.kt", named_output,
              "where to write (default: FILE.kt, or with --kernel NAME.kt, beside the source)");
  line.option("include-path,I", "FOLDER", flags.include_folders, "also look for headers there");
  line.flag("force", force, "replace that file if it exists");
  if (!line.parse(arguments, 1, 1)) return ExitCode::done;

  const fs::path source = line.operands().front();
  const std::string stem =
      kernel.empty() ? source.stem().string() : kernel.substr(kernel.rfind(':') + 1);
  const fs::path output =
      named_output.empty() ? source.parent_path() / (stem + ".kt") : fs::path(named_output);
  const init::FirstTemplate made =
      init::first_template(source, kernel, output.parent_path(), flags);
  write_output({output, made.written.text, {"a first template"}}, force, {&source, 1});
  if (kernel.empty() && !made.other_kernels.empty()) {
    print_notice(fmt::format("{} is the first kernel; --kernel chooses another: {}", made.kernel,
                             listing(made.other_kernels)));
  }
  if (made.has_main) {
    print_notice(
        fmt::format("this file is a program, so its lengths and data need no guessing:\n"
                    "  tuner capture --kernel {} --source {} -- PROGRAM",
                    made.kernel, source.string()));
  }
  try {
    for (const auto& [number, directive, question] : made.written.remarks) {
      if (question == init::not_filled)
        throw InputError({output.string(), number, 1}, "this line could not be filled", question);
    }
    check_default_launch(parse_text(made.written.text, output));
  } catch (const InputError& error) {
    print_notice(fmt::format("the template needs an edit before it can run:\n{}", error.what()));
  }
  if (line.json()) {
    print_json(init_json(made, output));
  } else {
    print(init_text(made, output.string()));
  }
  return ExitCode::done;
}

}  // namespace tuner::cli
