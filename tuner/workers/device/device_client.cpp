#include "tuner/workers/device/device_client.hpp"

#include <utility>

#include "tuner/backend/backend.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

void throw_if_refused(const Reply& reply) {
  if (reply.refusal == Reply::Refusal::bad_input)
    throw InputError(reply.outcome.message, reply.hint);
  if (reply.refusal == Reply::Refusal::unavailable)
    throw Unavailable(reply.outcome.message, reply.hint);
}

std::optional<Slot> slot_needed_by(const Request& request) {
  if (std::holds_alternative<request::TimeReference>(request)) return Slot::tuned;
  return std::visit(
      [](const auto& each) -> std::optional<Slot> {
        if constexpr (requires { each.runnable; }) return each.runnable.slot;
        return std::nullopt;
      },
      request);
}

std::size_t index_of(Slot slot) { return static_cast<std::size_t>(slot); }

std::string first_line(std::string_view text) {
  text = trim(text);
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace

DeviceClient::DeviceClient(std::shared_ptr<Host> host, std::string device, EventLoop& loop)
    : host_(std::move(host)), device_(std::move(device)), loop_(loop) {
  loop_.add(*this);
}

DeviceClient::~DeviceClient() { loop_.remove(*this); }

void DeviceClient::start() {
  process_ = host_->start_device(device_);
  prepared_ = {};
  reference_memory_.reset();
  in_flight_.emplace_back();  // The greeting.
  if (configuration_) send({.message = configuration_});
}

const DeviceInfo& DeviceClient::info() {
  if (!info_ && !process_) start();
  loop_.run_until([this] { return info_.has_value(); });
  return *info_;
}

void DeviceClient::submit(const Request& request, Callback done) {
  enqueue(request, [done = std::move(done)](Reply reply) {
    throw_if_refused(reply);
    done(std::move(reply));
  });
}

Reply DeviceClient::call(const Request& request) {
  const auto result = std::make_shared<std::optional<Reply>>();
  enqueue(request, [result](Reply reply) { *result = std::move(reply); });
  loop_.run_until([&] { return result->has_value(); });
  throw_if_refused(**result);
  return std::move(**result);
}

void DeviceClient::follow(const DeviceClient& leader, Callback done) {
  if (!process_) start();
  if (configuration_ != leader.configuration_) {
    configuration_ = leader.configuration_;
    send({.message = configuration_});
  }
  problems_ = {leader.problems_.at(index_of(Slot::tuned))};
  timing_data_ = leader.timing_data_;
  send_problem(Slot::tuned, std::move(done));
  prepared_ = {true};
}

std::size_t DeviceClient::problem_bytes() const {
  return problems_.at(index_of(Slot::tuned))->size();
}

void DeviceClient::cancel() {
  process_.reset();
  in_flight_.clear();
}

void DeviceClient::enqueue(const Request& request, Callback done) {
  const auto message = std::make_shared<const std::string>(encode(request));
  send({message, std::move(done), slot_needed_by(request)});
  if (std::holds_alternative<request::Configure>(request)) configuration_ = message;
  if (const auto* prepare = std::get_if<request::Prepare>(&request)) {
    problems_.at(index_of(prepare->slot)) = message;
    prepared_.at(index_of(prepare->slot)) = true;
    if (prepare->slot == Slot::tuned) timing_data_.reset();
  }
  if (std::holds_alternative<request::SetTimingData>(request)) timing_data_ = message;
}

void DeviceClient::send_problem(Slot slot, Callback done) {
  send({problems_.at(index_of(slot)), std::move(done)});
  if (slot == Slot::tuned && timing_data_) send({.message = timing_data_});
}

void DeviceClient::send(Entry entry) {
  if (!process_) start();
  if (entry.needs && !std::exchange(prepared_.at(index_of(*entry.needs)), true)) {
    send_problem(*entry.needs, {});
  }
  process_->send(*entry.message);
  in_flight_.push_back(std::move(entry));
}

void DeviceClient::dismiss() {
  if (process_) process_->kill();
}

void DeviceClient::disown() {
  if (process_) process_->disown();
}

void DeviceClient::add_interests(std::vector<pollfd>& interests) const {
  if (!in_flight_.empty()) process_->add_interests(interests);
}

void DeviceClient::advance() {
  try {
    receive();
  } catch (const Unavailable& error) {
    if (!accept_failure_ || !accept_failure_(error)) throw;
    cancel();
  }
}

void DeviceClient::receive() {
  while (!in_flight_.empty()) {
    if (auto message = process_->receive()) {
      Reply reply = decode_reply(std::move(*message));
      if (reply.question) {
        answer(*reply.question);
      } else if (reply.waiting_notice) {
        tell_of_wait_(*reply.waiting_notice);
      } else {
        finish(std::move(reply));
      }
    } else if (process_->hung_up()) {
      finish(post_mortem());
    } else {
      return;
    }
  }
}

void DeviceClient::answer(const ReferenceQuestion& question) {
  std::span<char> memory;
  try {
    if (!reference_memory_) reference_memory_.emplace(question.path);
    memory = reference_memory_->data(question.bytes);
  } catch (const Unavailable&) {
    cancel();  // It would wait for ever.
    throw;
  }
  ReferenceAnswer given = reference_->answer(question.call, memory);
  reference_times_us_ = std::move(given.times_us);
  reference_memory_->answer(given.failure);
}

ReferenceAnswer DeviceClient::time_reference() {
  const Outcome outcome = call(request::TimeReference{}).outcome;
  if (!outcome.ok()) return {.failure = outcome.message};
  return {.times_us = std::move(reference_times_us_)};
}

Reply DeviceClient::post_mortem() {
  const Worker::Death death = process_->reap();
  // Only on the cpu device does a kernel run inside the worker, where it can bring it down.
  return {.outcome = {Status::crashed, "the worker process " + death.description,
                      death.from_outside || !backend_named(device_).capabilities().runs_on_host},
          .worker_ends = true};
}

void DeviceClient::finish(Reply reply) {
  seconds_waited_ += reply.seconds_waiting;
  Entry entry = std::move(in_flight_.front());
  in_flight_.pop_front();
  const std::string said = first_line(process_->take_errors());
  if (reply.outcome.status == Status::crashed && !said.empty())
    reply.outcome.message += ": " + said;

  const bool retries =
      reply.worker_ends && reply.outcome.blames_machine && !entry.retried && entry.done;
  if (reply.worker_ends) {
    process_.reset();  // Waits, so that nothing is timed while hung work is still on the device.
    ++restarts_;
    std::deque<Entry> unserved = std::exchange(in_flight_, {});
    if (retries) unserved.push_front({entry.message, entry.done, entry.needs, true});
    for (Entry& each : unserved) {
      if (each.done) send(std::move(each));
    }
  }
  if (retries) return;
  if (entry.done) {
    entry.done(std::move(reply));
    return;
  }
  throw_if_refused(reply);
  if (reply.worker_ends || reply.fault) {
    throw Unavailable("the device could not be set up: " + reply.outcome.message);
  }
  if (!entry.message && !info_) info_ = std::move(reply.device);
}

}  // namespace tuner
