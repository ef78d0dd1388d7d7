#pragma once

// What rank 0 and another rank tell each other. The other's first message is its version of tuner
// as plain text, and the last of each is empty, so that any two versions can part in peace.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "tuner/support/worker.hpp"
#include "tuner/workers/mpi/rank_resources.hpp"

namespace tuner {

std::string_view protocol_version();

// Rank 0 numbers the workers.
using WorkerId = std::uint64_t;

namespace command {

struct StartCompiler {
  WorkerId worker = 0;
  std::string compiler;
};

struct StartDevice {
  WorkerId worker = 0;
  std::string device;
};

struct Pass {
  WorkerId worker = 0;
  std::string message;
};

struct End {
  WorkerId worker = 0;
};

}  // namespace command

using Command =
    std::variant<command::StartCompiler, command::StartDevice, command::Pass, command::End>;

namespace event {

// Sent after half a second with nothing else to tell.
struct Heartbeat {};

struct Said {
  WorkerId worker = 0;
  std::string message;
  std::string errors;
};

struct Died {
  WorkerId worker = 0;
  Worker::Death death;
  std::string errors;
};

struct NeverStarted {
  WorkerId worker = 0;
  std::string reason;
};

// What a GPU's Monitor says, whenever that changes.
struct Reading {
  std::string device;
  std::uint64_t disturbances = 0;
  bool disturbed = false;
  std::string last_disturbance;

  bool operator==(const Reading&) const = default;
};

}  // namespace event

using Event = std::variant<event::Heartbeat, RankResources, event::Said, event::Died,
                           event::NeverStarted, event::Reading>;

std::string encode(const Command& command);
std::string encode(const Event& event);
Command decode_command(std::string bytes);
Event decode_event(std::string bytes);

}  // namespace tuner
