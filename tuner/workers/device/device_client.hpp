#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tuner/support/error.hpp"
#include "tuner/support/event_loop.hpp"
#include "tuner/support/worker.hpp"
#include "tuner/workers/device/protocol.hpp"
#include "tuner/workers/device/reference_memory.hpp"

namespace tuner {

// Talks to the worker that owns a device. When a variant takes the worker down, it starts another
// and brings it to the same state, so callers see only that variant's outcome.
class DeviceClient : public EventSource {
 public:
  using Callback = std::function<void(Reply)>;

  // `device` is "cpu" or a GPU's number. The worker starts when it is first needed.
  DeviceClient(std::shared_ptr<Host> host, std::string device, EventLoop& loop);
  ~DeviceClient() override;

  // Waits for the worker's greeting. Throws Unavailable.
  const DeviceInfo& info();

  // Requests are served in order. A refusal is thrown, from advance() or from call().
  void submit(const Request& request, Callback done);
  Reply call(const Request& request);

  // It answers the worker's questions from now on, within advance().
  void set_reference(std::shared_ptr<const GivenReference> reference) {
    reference_ = std::move(reference);
  }
  // Its times on the tuned problem, or why there are none.
  ReferenceAnswer time_reference();

  // Sets up the tuned problem as it is on `leader`. A refusal is passed to `done`.
  void follow(const DeviceClient& leader, Callback done);
  // The size of what that sends.
  [[nodiscard]] std::size_t problem_bytes() const;
  // Ends the worker and forgets the requests. The next one brings up another in the same state.
  void cancel();
  // If the device turns out to be unusable and `accept` returns true, it is cancelled in place of a
  // throw from advance().
  void on_failure(std::function<bool(const Unavailable&)> accept) {
    accept_failure_ = std::move(accept);
  }
  // Is told whom the worker waits for, if another process has its turn on the GPU.
  void on_waiting(std::function<void(std::string_view)> tell) { tell_of_wait_ = std::move(tell); }

  [[nodiscard]] std::size_t pending() const { return in_flight_.size(); }
  [[nodiscard]] std::size_t restarts() const { return restarts_; }
  // So far, for other tunings to give up the GPU.
  [[nodiscard]] double seconds_waited() const { return seconds_waited_; }
  // Let the worker die while the caller finishes; after the second, also while it exits.
  void dismiss();
  void disown();

  void add_interests(std::vector<pollfd>& interests) const override;
  void advance() override;

 private:
  using Message = std::shared_ptr<const std::string>;
  struct Entry {
    Message message;
    Callback done;  // Empty for what restores a new worker's state.
    std::optional<Slot> needs;
    bool retried = false;
  };

  void start();
  void enqueue(const Request& request, Callback done);
  void send(Entry entry);
  void send_problem(Slot slot, Callback done);
  void receive();
  void answer(const ReferenceQuestion& question);
  void finish(Reply reply);
  [[nodiscard]] Reply post_mortem();

  std::shared_ptr<Host> host_;
  std::string device_;
  EventLoop& loop_;
  std::function<bool(const Unavailable&)> accept_failure_;
  std::function<void(std::string_view)> tell_of_wait_ = [](std::string_view) {};
  std::unique_ptr<Worker> process_;
  std::optional<DeviceInfo> info_;
  std::deque<Entry> in_flight_;
  Message configuration_;
  Message timing_data_;
  std::array<Message, 2> problems_;
  std::array<bool, 2> prepared_{};
  std::size_t restarts_ = 0;
  double seconds_waited_ = 0;
  std::shared_ptr<const GivenReference> reference_;
  std::optional<ReferenceMemory> reference_memory_;  // Of the present worker.
  std::vector<double> reference_times_us_;
};

}  // namespace tuner
