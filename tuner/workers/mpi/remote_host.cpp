#include "tuner/workers/mpi/remote_host.hpp"

#include <utility>

#include "tuner/support/error.hpp"

namespace tuner {

class RemoteHost::RemoteWorker final : public Worker {
 public:
  RemoteWorker(RemoteHost& host, WorkerId id) : host_(host), id_(id), inbox_(host.inboxes_[id]) {}

  ~RemoteWorker() override {
    kill();
    host_.inboxes_.erase(id_);
  }

  void send(std::string_view message) override {
    host_.send(command::Pass{id_, std::string(message)});
  }

  std::optional<std::string> receive() override {
    if (inbox_.failure) throw Unavailable(inbox_.failure->reason);
    if (inbox_.messages.empty()) return std::nullopt;
    event::Said said = std::move(inbox_.messages.front());
    inbox_.messages.pop_front();
    errors_ = std::move(said.errors);
    return std::move(said.message);
  }

  void add_interests(std::vector<pollfd>& /*interests*/) const override {}
  [[nodiscard]] bool hung_up() const override { return inbox_.end.has_value(); }

  Death reap() override {
    errors_ = inbox_.end->errors;
    return inbox_.end->death;
  }

  void kill() override {
    if (!std::exchange(killed_, true)) host_.send(command::End{id_});
  }

  std::string take_errors() override { return std::exchange(errors_, {}); }

 private:
  RemoteHost& host_;
  WorkerId id_;
  Inbox& inbox_;
  std::string errors_;
  bool killed_ = false;
};

class RemoteHost::RemoteMonitor final : public Monitor {
 public:
  explicit RemoteMonitor(const event::Reading& latest) : latest_(latest) {}

  [[nodiscard]] std::uint64_t disturbances() const override { return latest_.disturbances; }
  [[nodiscard]] bool disturbed() const override { return latest_.disturbed; }
  [[nodiscard]] std::string last_disturbance() const override { return latest_.last_disturbance; }
  void read_now() override {}  // The rank sends its readings unasked, ahead of the results.

 private:
  const event::Reading& latest_;
};

std::unique_ptr<Worker> RemoteHost::start_compiler(const std::string& compiler) {
  send(command::StartCompiler{++last_worker_, compiler});
  return std::make_unique<RemoteWorker>(*this, last_worker_);
}

std::unique_ptr<Worker> RemoteHost::start_device(const std::string& device) {
  send(command::StartDevice{++last_worker_, device});
  return std::make_unique<RemoteWorker>(*this, last_worker_);
}

std::shared_ptr<Monitor> RemoteHost::watch(const std::string& device) {
  return std::make_shared<RemoteMonitor>(readings_[device]);
}

void RemoteHost::hear(std::string bytes) {
  since_heard_ = {};
  silent_ = false;
  if (bytes.empty()) {
    left_ = true;
  } else if (version_.empty()) {
    version_ = std::move(bytes);
  } else if (version_ == protocol_version()) {
    std::visit([this](auto&& event) { take(std::forward<decltype(event)>(event)); },
               decode_event(std::move(bytes)));
  }
}

bool RemoteHost::check_pulse() {
  constexpr double longest_silence_s = 3;
  if (silent_ || left_) return false;
  silent_ = since_heard_.seconds() > longest_silence_s;
  return silent_;
}

// News of a worker that has been ended may still be on its way.
void RemoteHost::take(event::Said said) {
  if (inboxes_.contains(said.worker)) inboxes_.at(said.worker).messages.push_back(std::move(said));
}

void RemoteHost::take(const event::Died& died) {
  if (inboxes_.contains(died.worker)) inboxes_.at(died.worker).end = died;
}

void RemoteHost::take(const event::NeverStarted& failure) {
  if (inboxes_.contains(failure.worker)) inboxes_.at(failure.worker).failure = failure;
}

}  // namespace tuner
