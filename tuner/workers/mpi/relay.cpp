#include "tuner/workers/mpi/relay.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tuner/backend/cuda/gpu_monitor.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/event_loop.hpp"
#include "tuner/support/stopwatch.hpp"
#include "tuner/workers/mpi/protocol.hpp"

namespace tuner {
namespace {

class Relay final : public EventSource {
 public:
  Relay(MpiChannel& channel, const RankResources& rank_resources, std::shared_ptr<Host> host)
      : channel_(channel), rank_resources_(rank_resources), host_(std::move(host)) {
    channel_.send(0, std::string(protocol_version()));
    tell(rank_resources);
  }

  ~Relay() override {
    watches_.clear();
    for (const auto& [id, worker] : workers_) worker->kill();
  }

  [[nodiscard]] bool is_dismissed() const { return dismissed_; }

  void add_interests(std::vector<pollfd>& interests) const override {
    interests.push_back(channel_.interest());
    for (const auto& [id, worker] : workers_) worker->add_interests(interests);
  }

  void advance() override {
    for (MpiChannel::Mail& mail : channel_.receive()) {
      dismissed_ = mail.bytes.empty();
      if (dismissed_) {
        channel_.send(0, {});
        return;
      }
      std::visit([this](const auto& command) { obey(command); },
                 decode_command(std::move(mail.bytes)));
    }
    pass_on_readings();
    std::erase_if(workers_,
                  [this](const auto& entry) { return !pass_on(entry.first, *entry.second); });
    if (since_told_.seconds() > heartbeat_s) tell(event::Heartbeat{});
  }

 private:
  static constexpr double heartbeat_s = 0.5;

  struct Watch {
    explicit Watch(const std::string& uuid) : monitor(uuid) {}
    GpuMonitor monitor;
    event::Reading told;
  };

  void tell(const Event& event) {
    channel_.send(0, encode(event));
    since_told_ = {};
  }

  template <class Start>
  void start(WorkerId id, Start start_worker) {
    try {
      workers_.emplace(id, start_worker());
    } catch (const Error& error) {
      tell(event::NeverStarted{id, error.message()});
    }
  }

  void obey(const command::StartCompiler& command) {
    start(command.worker, [&] { return host_->start_compiler(command.compiler); });
  }

  void obey(const command::StartDevice& command) {
    start(command.worker, [&] { return host_->start_device(command.device); });
    const auto gpu =
        std::ranges::find(rank_resources_.gpus, command.device, &RankResources::Device::number);
    if (gpu != rank_resources_.gpus.end()) watches_.try_emplace(command.device, gpu->info.uuid);
  }

  void obey(const command::Pass& command) {
    const auto found = workers_.find(command.worker);
    if (found != workers_.end()) found->second->send(command.message);
  }

  void obey(const command::End& command) { workers_.erase(command.worker); }

  // False once the worker has gone.
  bool pass_on(WorkerId id, Worker& worker) {
    while (auto message = worker.receive())
      tell(event::Said{id, std::move(*message), worker.take_errors()});
    if (!worker.hung_up()) return true;
    tell(event::Died{id, worker.reap(), worker.take_errors()});
    return false;
  }

  void pass_on_readings() {
    for (auto& [device, watch] : watches_) {
      const Monitor& monitor = watch.monitor;
      const event::Reading reading{device, monitor.disturbances(), monitor.disturbed(),
                                   monitor.last_disturbance()};
      if (reading != std::exchange(watch.told, reading)) tell(reading);
    }
  }

  MpiChannel& channel_;
  const RankResources& rank_resources_;
  std::shared_ptr<Host> host_;
  std::map<WorkerId, std::unique_ptr<Worker>> workers_;
  std::map<std::string, Watch> watches_;
  Stopwatch since_told_;
  bool dismissed_ = false;
};

}  // namespace

void serve_rank_zero(MpiChannel& channel, const RankResources& rank_resources,
                     const std::filesystem::path& worker_program) {
  {
    Relay relay(channel, rank_resources, local_host(worker_program));
    EventLoop loop;
    loop.add(relay);
    loop.run_until([&] { return relay.is_dismissed(); });
  }
  channel.close();
}

}  // namespace tuner
