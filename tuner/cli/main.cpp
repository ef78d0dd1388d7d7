#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "storage/cache_error.hpp"
#include "tuner/capture/replay/replay_worker.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/cli/console.hpp"
#include "tuner/support/error.hpp"
#include "tuner/workers/compile/compile_worker.hpp"
#include "tuner/workers/device/worker/serve.hpp"

namespace tuner::cli {
namespace {

struct Command {
  std::string_view name;
  ExitCode (*run)(const Arguments&);
  std::string_view summary;
};

constexpr std::array<Command, 12> commands = {{
    {"run", run_command, "find the fastest variant of a template that is right, and store it"},
    {"check", check_command, "look for mistakes in a template, without a GPU"},
    {"query", query_command, "print a stored verdict"},
    {"export", export_command, "write the tuned kernel as a header, compiler flags or JSON"},
    {"report", report_command, "write what the cache knows of a template as a page, CSV or T4"},
    {"peak", peak_command, "measure what a device can do at best"},
    {"capture", capture_command,
     "list a program's kernels, or write a template from one as it runs"},
    {"init", init_command, "write a first template round an existing kernel"},
    {"import", import_command, "turn a T1 problem file of Kernel Tuner or KTT into a template"},
    {"devices", devices_command, "list the GPUs, and the CPU"},
    {"replay", replay_command, "run a search strategy over a recorded space"},
    {"cache", cache_command, "list, dump, merge or prune stored results"},
}};

std::string overview() {
  std::string text =
      "tuner, an autotuner for CUDA kernels\n\nUsage: tuner COMMAND [options]\n\nCommands:\n";
  for (const Command& command : commands)
    text += fmt::format("  {:<9}{}\n", command.name, command.summary);
  return text + "\nEach takes --help and --json. To start: tuner run copy.kt\n";
}

ExitCode dispatch(Arguments arguments) {
  if (arguments.empty()) {
    std::fputs(overview().c_str(), stderr);
    return ExitCode::bad_input;
  }
  if (arguments.size() > 1 && arguments[0] == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const std::string& name = arguments.front();
  if (name == "worker" && arguments.size() > 2) {
    const auto rest = std::span(arguments).subspan(2);
    if (arguments[1] == "compile") serve_compiles(rest);
    if (arguments[1] == "replay") capture::serve_replays(rest);
    serve_device(rest);
  }
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print(name == "--version" ? "tuner " TUNER_VERSION "\n" : overview());
    return ExitCode::done;
  }
  const auto* command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) {
    throw InputError(fmt::format("unknown command '{}'", name),
                     name.ends_with(".kt") ? "try `tuner run " + name + "`"
                                           : "`tuner --help` lists the commands");
  }
  return command->run({arguments.begin() + 1, arguments.end()});
}

ExitCode fail(ExitCode code, const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return code;
}

ExitCode run(const Arguments& arguments) {
  try {
    return dispatch(arguments);
  } catch (const Interrupted&) {
    print_notice(
        "interrupted; what was finished is stored, and the same command goes on from there");
    return ExitCode::interrupted;
  } catch (const NoResult& error) {
    return fail(ExitCode::no_result, error);
  } catch (const InputError& error) {
    return fail(ExitCode::bad_input, error);
  } catch (const storage::CacheError& error) {
    return fail(ExitCode::bad_input, Error(error.what(), error.hint()));
  } catch (const Error& error) {
    return fail(ExitCode::unavailable, error);
  } catch (const std::exception& error) {
    return fail(ExitCode::unavailable, Error(error.what()));
  }
}

}  // namespace
}  // namespace tuner::cli

int main(int argc, char** argv) {
  return static_cast<int>(tuner::cli::run({argv + 1, argv + argc}));
}
