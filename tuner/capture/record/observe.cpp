#include "tuner/capture/record/observe.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "tuner/backend/cuda/cupti_library.hpp"
#include "tuner/backend/memory_library.hpp"
#include "tuner/capture/record/injected_library.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner::capture {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

volatile std::sig_atomic_t running_program = 0;

// A terminal's signals reach the program by themselves. Either way it decides, and we report.
void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code <= 0 && running_program != 0) ::kill(running_program, signal);
}

class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction relay{};
    relay.sa_sigaction = pass_on;
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    for (auto& [signal, old] : handlers_) {
      ::sigaction(signal, nullptr, &old);
      if (old.sa_handler != SIG_IGN) ::sigaction(signal, &relay, nullptr);
    }
  }
  ~SignalRelay() {
    running_program = 0;
    for (const auto& [signal, old] : handlers_) ::sigaction(signal, &old, nullptr);
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

 private:
  struct Handler {
    int signal;
    struct sigaction old;
  };
  std::array<Handler, 4> handlers_{{{SIGINT}, {SIGQUIT}, {SIGTERM}, {SIGHUP}}};
};

pid_t start(ObservedProgram program, std::vector<std::string> variables) {
  std::vector<char*> arguments;
  arguments.reserve(program.command.size() + 1);
  for (std::string& word : program.command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::vector<char*> settings;
  settings.reserve(variables.size());
  for (std::string& variable : variables) settings.push_back(variable.data());
  for (char** entry = environ; *entry != nullptr; ++entry) settings.push_back(*entry);
  settings.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (program.prints_to_stderr)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), settings.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  throw InputError(fmt::format("cannot run '{}': {}", arguments[0], std::strerror(error)),
                   program.command[0].find('/') == std::string::npos
                       ? "a program in this folder is named with ./ in front"
                       : "");
}

Bytes bytes_of(const std::filesystem::path& path) {
  return {path.native().begin(), path.native().end()};
}

}  // namespace

int observe(const ObservedProgram& program, const std::filesystem::path& folder) {
  if (injected_library().empty()) {
    throw Unavailable("this tuner was built without CUPTI's headers, so it cannot capture",
                      "install CUPTI with the CUDA toolkit, and build again");
  }
  if (const std::string other = environment(injection_variable); !other.empty()) {
    throw Unavailable(
        fmt::format(
            "another CUPTI client is to watch the program, and CUPTI serves only one: {} is {}",
            injection_variable, other),
        "run it without Nsight, or unset that variable");
  }
  ::unsetenv(injection_variable);
  const Settings settings{bytes_of(folder), bytes_of(load_cupti().path()), program.kernel,
                          program.limit_bytes, program.skip};
  // In memory, since a temporary folder may allow no programs.
  const Descriptor library = file_in_memory(injected_library());
  const SignalRelay relay;
  running_program = start(
      program, {fmt::format("{}=/proc/{}/fd/{}", injection_variable,
                            std::filesystem::read_symlink("/proc/self").string(), library.get()),
                fmt::format("{}={}", settings_variable,
                            nlohmann::json(settings).dump(
                                -1, ' ', true, nlohmann::json::error_handler_t::replace))});
  int status = 0;
  while (::waitpid(running_program, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace tuner::capture
