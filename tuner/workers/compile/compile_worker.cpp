#include "tuner/workers/compile/compile_worker.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "tuner/backend/backend.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/parent_link.hpp"
#include "tuner/support/work_clock.hpp"
#include "tuner/workers/compile/compile_protocol.hpp"

namespace tuner {
namespace {

// Answers for a compile that has had its time. Waiting for a core does not count, since that is no
// fault of the program.
class CompileDeadline {
 public:
  explicit CompileDeadline(ParentLink& parent)
      : thread_([this, &parent](const std::stop_token& stop) { watch(stop, parent); }) {}

  // Once the deadline has answered, this never returns.
  void set(std::optional<double> limit_s) {
    const std::scoped_lock lock(mutex_);
    limit_s_ = limit_s;
    clock_.reset();
  }

 private:
  void watch(const std::stop_token& stop, ParentLink& parent) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      const std::scoped_lock lock(mutex_);
      if (!limit_s_) continue;
      if (!clock_) clock_.emplace();
      if (clock_->seconds() < *limit_s_) continue;
      CompileReply reply{.seconds = *limit_s_, .timed_out = true};
      reply.binary.log = fmt::format(
          "error: the compiler did not finish within {:g} s (--compile-timeout)", *limit_s_);
      parent.send(encode(reply));
      while (true) ::pause();
    }
  }

  std::mutex mutex_;
  std::optional<double> limit_s_;
  std::optional<WorkClock> clock_;
  std::jthread thread_;
};

// Each compile frees what the next needs again. Handed back to the system, that memory costs
// thousands of page faults and a twentieth of the time.
void keep_freed_memory() {
#ifdef __GLIBC__
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TOP_PAD, 64 << 20);
#endif
}

template <class Action>
CompileReply reply_to(Action action) {
  CompileReply reply;
  const Stopwatch stopwatch;
  try {
    reply.binary = action();
  } catch (const Error& error) {
    reply.unavailable = error.message();
    reply.hint = error.hint();
  } catch (const std::exception& error) {
    reply.unavailable = error.what();
  }
  reply.seconds = stopwatch.seconds();
  return reply;
}

}  // namespace

void serve_compiles(std::span<const std::string> arguments) {
  if (arguments.size() != 2) throw InputError("workers are started by tuner itself");
  const std::filesystem::path pool_folder = std::filesystem::absolute(arguments[1]);
  keep_freed_memory();
  ParentLink parent(pool_folder);
  CompileDeadline deadline(parent);
  // The process that feeds the device comes first. Failing to yield to it does no harm.
  [[maybe_unused]] const int priority = ::nice(5);
  std::unique_ptr<Compiler> compiler;
  const CompileReply start = reply_to([&] {
    const std::filesystem::path folder = pool_folder / std::to_string(::getpid());
    std::filesystem::create_directory(folder);
    compiler = backend_named(arguments[0]).make_compiler(folder);
    // NVRTC looks for headers in the current folder, where the template's key would miss them.
    std::filesystem::current_path(folder);
    return Binary{};
  });
  while (true) {
    const CompileRequest request = decode_compile_request(parent.receive());
    deadline.set(request.limit_s);
    const CompileReply reply =
        compiler ? reply_to([&] { return compiler->compile(request.program); }) : start;
    deadline.set(std::nullopt);
    parent.send(encode(reply));
  }
}

}  // namespace tuner
