#include "tuner/workers/device/worker/serve.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "tuner/backend/backend.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/parent_link.hpp"
#include "tuner/workers/device/worker/handler.hpp"

namespace tuner {
namespace {

// Lets one process at a time work on a GPU, whoever runs it. The kernel frees it if one dies.
class GpuTurns {
 public:
  GpuTurns() = default;
  explicit GpuTurns(const std::string& uuid) {
    const std::string path = "/tmp/tuner-" + uuid + ".lock";
    constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    // In a shared folder, O_CREAT is refused for a file that belongs to another user.
    file_ = Descriptor(::open(path.c_str(), flags));
    if (!file_) file_ = Descriptor(::open(path.c_str(), flags | O_CREAT, 0444));
    if (file_) ::fchmod(file_.get(), 0444);
  }

  void take() const { apply(LOCK_EX); }
  void give_back() const { apply(LOCK_UN); }

 private:
  void apply(int operation) const {
    while (file_ && ::flock(file_.get(), operation) != 0 && errno == EINTR) {
    }
  }

  Descriptor file_;
};

Reply reply_for(const DeviceError& error) {
  const DeviceError::Kind kind = error.kind();
  const bool blames_machine =
      kind == DeviceError::Kind::out_of_memory || kind == DeviceError::Kind::machine;
  return {.outcome = {error.needs_restart() ? Status::crashed : Status::cannot_launch, error.what(),
                      blames_machine},
          .fault = kind,
          .worker_ends = error.needs_restart()};
}

Reply refusal(Reply::Refusal kind, const Error& error) {
  return {
      .refusal = kind, .hint = error.hint(), .outcome = {Status::cannot_launch, error.message()}};
}

template <class Action>
Reply attempt(Action action) {
  try {
    return action();
  } catch (const DeviceError& error) {
    return reply_for(error);
  } catch (const InputError& error) {
    return refusal(Reply::Refusal::bad_input, error);
  } catch (const Error& error) {
    return refusal(Reply::Refusal::unavailable, error);
  }
}

Reply at_step(Reply reply, OracleStep step) {
  if (step.kind != OracleStep::Kind::timing_on_other_data) {
    reply.step = step;
  } else {
    add_context(reply.outcome, "on signed data, which a buffer with no INIT may hold");
  }
  return reply;
}

[[noreturn]] void end_with(ParentLink& parent, const Reply& reply) {
  std::fflush(stderr);  // The driver reports a failed assert there.
  parent.send(encode(reply));
  ::_exit(0);
}

}  // namespace

void serve_device(std::span<const std::string> arguments) {
  ParentLink parent;
  const std::string device = arguments.size() == 1 ? arguments[0] : "cpu";
  const Backend& backend = backend_named(device);
  const Reply greeting = attempt([&] { return Reply{.device = backend.describe(device)}; });
  if (!greeting.outcome.ok()) end_with(parent, greeting);
  parent.send(encode(greeting));

  const GpuTurns turns =
      backend.capabilities().runs_on_host ? GpuTurns() : GpuTurns(greeting.device.uuid);
  std::optional<Handler> handler;
  Watchdog watchdog([&](double limit_s) {
    const Outcome hang{Status::timeout, fmt::format("a run did not end within {:g} s", limit_s),
                       false, limit_s};
    end_with(parent, at_step({.outcome = hang, .worker_ends = true}, handler->take_step()));
  });
  handler.emplace([&] { return backend.open(device); }, watchdog,
                  [&](const Reply& question) { parent.send(encode(question)); });
  while (true) {
    Request request = decode_request(parent.receive());
    turns.take();
    Reply reply = attempt([&] { return std::visit(*handler, request); });
    reply = at_step(std::move(reply), handler->take_step());
    if (reply.worker_ends) end_with(parent, reply);
    if (!reply.outcome.ok()) handler->forget_last_module();
    turns.give_back();
    parent.send(encode(reply));
  }
}

}  // namespace tuner
