#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "tuner/backend/monitor.hpp"
#include "tuner/support/stopwatch.hpp"
#include "tuner/workers/mpi/mpi_channel.hpp"
#include "tuner/workers/mpi/protocol.hpp"

namespace tuner {

// Another rank, as rank 0 sees it: a place to start workers, which then seem like its own.
class RemoteHost final : public Host {
 public:
  RemoteHost(MpiChannel& channel, int rank) : channel_(channel), rank_(rank) {}

  std::unique_ptr<Worker> start_compiler(const std::string& compiler) override;
  std::unique_ptr<Worker> start_device(const std::string& device) override;
  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] bool is_silent() const override { return silent_; }

  std::shared_ptr<Monitor> watch(const std::string& device);

  // Takes a message from that rank.
  void hear(std::string bytes);
  // True if it has just fallen silent. Call it when all mail has been heard.
  bool check_pulse();

  [[nodiscard]] int rank() const { return rank_; }
  // Empty until it has said.
  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] const std::optional<RankResources>& rank_resources() const {
    return rank_resources_;
  }
  [[nodiscard]] bool has_left() const { return left_; }

 private:
  class RemoteWorker;
  class RemoteMonitor;

  // What has come from a worker and is not yet taken.
  struct Inbox {
    std::deque<event::Said> messages;
    std::optional<event::Died> end;
    std::optional<event::NeverStarted> failure;
  };

  void send(const Command& command) { channel_.send(rank_, encode(command)); }
  void take(event::Heartbeat /*heartbeat*/) {}
  void take(RankResources rank_resources) { rank_resources_ = std::move(rank_resources); }
  void take(event::Said said);
  void take(const event::Died& died);
  void take(const event::NeverStarted& failure);
  void take(const event::Reading& reading) { readings_[reading.device] = reading; }

  MpiChannel& channel_;
  int rank_;
  std::string version_;
  std::optional<RankResources> rank_resources_;
  WorkerId last_worker_ = 0;
  std::unordered_map<WorkerId, Inbox> inboxes_;
  std::map<std::string, event::Reading> readings_;
  Stopwatch since_heard_;
  bool silent_ = false;
  bool left_ = false;
};

}  // namespace tuner
