#include "tuner/cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <utility>

#include "tuner/cli/command.hpp"
#include "tuner/language/varied_params.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace {

constexpr double terminal_interval_s = 0.1;
// A log gets a line after 2 s, and then ever fewer, down to one in five minutes.
constexpr double first_log_interval_s = 2;
constexpr double longest_log_interval_s = 300;

volatile std::sig_atomic_t interrupted = 0;

// Work that does not come up for air, such as waiting for a locked cache, is cut short. That is
// safe: results are stored as they come, and workers end when this process does.
void on_interrupt(int /*signal*/) {
  if (interrupted != 0) ::_exit(static_cast<int>(ExitCode::interrupted));
  interrupted = 1;
  ::ualarm(800'000, 0);
}

// Open MPI gives each rank a pseudo-terminal, even when the job's output goes to a file.
bool is_terminal(int descriptor) {
  return ::isatty(descriptor) != 0 && environment("TERM") != "dumb" &&
         environment("OMPI_COMM_WORLD_SIZE").empty();
}

std::string time_left(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(seconds), 1e15));
  return whole < 120    ? fmt::format("{} s", whole)
         : whole < 7200 ? fmt::format("{} min", whole / 60)
                        : with_commas(whole / 3600) + " h";
}

std::string status_line(const Template& kt, const Progress& progress) {
  if (progress.stage == Progress::Stage::final) return "checking and timing the finalists";
  if (progress.done == 0 && progress.shapes == 0) return "starting";
  std::string line = with_commas(progress.done);
  if (progress.shapes != 0) return line + " tried at shape " + with_commas(progress.shapes);
  line += progress.total && *progress.total < 1e18
              ? " of " + with_commas(std::llround(*progress.total))
              : " tried";
  if (progress.failed != 0) line += fmt::format(", {} failed", with_commas(progress.failed));
  if (progress.seconds_left) line += fmt::format(", {} left", time_left(*progress.seconds_left));
  if (progress.best != nullptr) {
    line += fmt::format(", best {}: {}", duration_text(*progress.best->search_us),
                        varied_params(kt, progress.best->configuration));
  }
  return line;
}

}  // namespace

Console::Console(const Template& kt)
    : kt_(kt),
      on_terminal_(is_terminal(STDERR_FILENO)),
      interval_s_(on_terminal_ ? terminal_interval_s : first_log_interval_s) {
  for (const int signal : {SIGINT, SIGTERM, SIGALRM}) std::signal(signal, on_interrupt);
  observer_.on_progress = [this](const Progress& progress) {
    if (interrupted != 0) throw Interrupted();
    show(progress);
  };
  observer_.on_notice = [this](std::string_view text) {
    clear();
    print_notice(text);
  };
}

Console::~Console() { clear(); }

void Console::clear() {
  if (std::exchange(line_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

void Console::show(const Progress& progress) {
  if (since_shown_.seconds() < interval_s_) return;
  since_shown_ = {};
  std::string line = kt_.name + ": " + status_line(kt_, progress);
  if (!on_terminal_) {
    if (line == std::exchange(logged_, line)) return;
    print_notice(line);
    interval_s_ = std::min(interval_s_ * 1.5, longest_log_interval_s);
    return;
  }
  winsize window{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1 &&
      line.size() >= window.ws_col) {
    line.resize(window.ws_col - 1);
  }
  std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
  line_shown_ = true;
}

std::string emphasized(const std::string& text) {
  const bool colours = is_terminal(STDOUT_FILENO) && environment("NO_COLOR").empty();
  const std::size_t end = std::min(text.find('\n'), text.size());
  return colours ? "\x1b[1m" + text.substr(0, end) + "\x1b[0m" + text.substr(end) : text;
}

}  // namespace tuner::cli
