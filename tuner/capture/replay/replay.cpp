#include "tuner/capture/replay/replay.hpp"

#include "tuner/support/error.hpp"
#include "tuner/support/wait_for_message.hpp"

namespace tuner::capture {

Replayed Replayer::run(const Replay& replay) {
  if (!worker_) {
    worker_ = std::make_unique<WorkerProcess>(
        program_, std::vector<std::string>{"worker", "replay", folder_});
  }
  std::string request;
  nlohmann::json::to_cbor(replay, request);
  worker_->send(request);
  const std::optional<std::string> reply = wait_for_message(*worker_);
  Replayed replayed;
  if (reply) {
    replayed = nlohmann::json::from_cbor(*reply);
  } else {
    const std::string death = worker_->reap().description;
    replayed.failure = death.find("Alarm") != std::string::npos ? "hung" : death;
  }
  if (!replayed.failure.empty()) worker_.reset();
  if (replayed.blames_machine) {
    throw Unavailable(
        "the launch cannot be run again, to see what it reads and writes: " + replayed.failure,
        "that takes a GPU with room for the saved data; --limit saves less");
  }
  return replayed;
}

}  // namespace tuner::capture
