#include "tuner/workers/device/worker/gpu_turns.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <optional>
#include <thread>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Of all waits together, since two tunings take many short turns.
constexpr std::chrono::seconds wait_worth_telling{1};

std::string process_file(std::string_view process, const char* name) {
  std::string text;
  std::ifstream file(fmt::format("/proc/{}/{}", process, name));
  std::getline(file, text, '\xff');
  return text;
}

std::string status_field(std::string_view process, std::string_view label) {
  const std::string status = process_file(process, "status");
  for (const std::string_view line : split_lines(status)) {
    if (line.starts_with(label)) return std::string(split(line, '\t').at(1));
  }
  return {};
}

// A line is "1: FLOCK ADVISORY WRITE 4321 08:01:77 0 EOF", and one that waits has "->" as well.
// Only the inode is compared, since btrfs and overlayfs give stat() another device.
std::optional<std::string> holder_of(int file) {
  struct stat status{};
  ::fstat(file, &status);
  std::ifstream locks("/proc/locks");
  for (std::string line; std::getline(locks, line);) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() > 5 && words[1] == "FLOCK" &&
        words[5].ends_with(fmt::format(":{}", status.st_ino)))
      return std::string(words[4]);
  }
  return std::nullopt;
}

std::string command_of(std::string_view process) {
  std::string command = process_file(process, "cmdline");
  std::ranges::replace_if(command, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  return std::string(trim(command));
}

// "process 4321 of alice (tuner run gemm.kt)". For a worker, it is the process that it works for.
std::optional<std::string> described_process(std::string process) {
  constexpr std::size_t longest_command = 100;
  if (command_of(process).find(" worker device ") != std::string::npos)
    process = status_field(process, "PPid:");
  const std::string uid = status_field(process, "Uid:");
  if (uid.empty()) return std::nullopt;
  const passwd* user = ::getpwuid(std::stoul(uid));
  const std::string command = command_of(process);
  return fmt::format(
      "process {} of {} ({}{})", process, user != nullptr ? user->pw_name : "user " + uid,
      command.substr(0, longest_command), command.size() > longest_command ? "..." : "");
}

}  // namespace

GpuTurns::GpuTurns(const std::string& uuid, std::function<void(std::string)> tell)
    : path_("/tmp/tuner-" + uuid + ".lock"), tell_(std::move(tell)) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  // In a shared folder, O_CREAT is refused for a file that belongs to another user.
  file_ = Descriptor(::open(path_.c_str(), flags));
  if (!file_) file_ = Descriptor(::open(path_.c_str(), flags | O_CREAT, 0444));
  if (file_) ::fchmod(file_.get(), 0444);
}

void GpuTurns::take() {
  if (!file_ || apply(LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) return;
  const Clock::time_point start = Clock::now();
  const std::jthread teller([this, first = wait_worth_telling - waited_](std::stop_token stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    // Not at once even so: the holder may be about to give it back.
    Clock::duration pause = std::max<Clock::duration>(first, std::chrono::milliseconds(5));
    while (!stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
      tell_of_holder();
      pause = wait_worth_telling;
    }
  });
  std::ignore = apply(LOCK_EX);
  waited_ += Clock::now() - start;
}

void GpuTurns::give_back() const {
  if (file_) std::ignore = apply(LOCK_UN);
}

bool GpuTurns::apply(int operation) const {
  int status = 0;
  do {
    status = ::flock(file_.get(), operation);
  } while (status != 0 && errno == EINTR);
  return status == 0;
}

void GpuTurns::tell_of_holder() {
  const auto process = holder_of(file_.get());
  if (process == std::to_string(::getpid())) return;
  const auto described = process ? described_process(*process) : std::nullopt;
  // One that was seen before may just have ended.
  if (!described && !told_of_.empty()) return;
  const std::string holder =
      described.value_or("a process that cannot be seen from here, as in another container,");
  if (told_of_.insert(holder).second)
    tell_(fmt::format("waiting for the GPU: {} holds {}", holder, path_));
}

}  // namespace tuner
