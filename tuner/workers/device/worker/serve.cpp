#include "tuner/workers/device/worker/serve.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/cuda/display_watchdog.hpp"
#include "tuner/support/parent_link.hpp"
#include "tuner/support/stopwatch.hpp"
#include "tuner/workers/device/worker/gpu_turns.hpp"
#include "tuner/workers/device/worker/handler.hpp"

namespace tuner {
namespace {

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
Reply attempt(Action action, double timeout_s = 0) {
  try {
    return action();
  } catch (const DisplayWatchdogError& error) {
    // As if our own limit had passed, so that it is tried again only under a longer one.
    return {.outcome = {Status::timeout, error.what(), false, timeout_s}, .worker_ends = true};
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

  const auto tell = [&](std::string notice) {
    parent.send(encode(Reply{.waiting_notice = std::move(notice)}));
  };
  GpuTurns turns =
      backend.capabilities().runs_on_host ? GpuTurns() : GpuTurns(greeting.device.uuid, tell);
  double timeout_s = 0;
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
    const Stopwatch turn_clock;
    turns.take();
    const double waited_s = turn_clock.seconds();
    if (const auto* settings = std::get_if<request::Configure>(&request))
      timeout_s = settings->timeout_s;
    Reply reply = attempt([&] { return std::visit(*handler, request); }, timeout_s);
    reply = at_step(std::move(reply), handler->take_step());
    reply.seconds_waiting = waited_s;
    if (reply.worker_ends) end_with(parent, reply);
    if (!reply.outcome.ok()) handler->forget_last_module();
    turns.give_back();
    parent.send(encode(reply));
  }
}

}  // namespace tuner
