#include "tuner/workers/mpi/protocol.hpp"

#include <cereal/types/map.hpp>
#include "tuner/support/wire.hpp"
#include "tuner/workers/device/protocol.hpp"

namespace tuner {

// A device's properties travel as they do in its worker's greeting.
template <class Archive>
void save(Archive& archive, const RankResources::Device& device) {
  archive(device.number, encode(Reply{.device = device.info}));
}

template <class Archive>
void load(Archive& archive, RankResources::Device& device) {
  std::string greeting;
  archive(device.number, greeting);
  device.info = decode_reply(std::move(greeting)).device;
}

TUNER_WIRE_FIELDS(RankResources, machine, gpus, wants_one_gpu, complaint, hint, cpu, compilers,
                  cores, machine_cores, jobs)
TUNER_WIRE_FIELDS(Worker::Death, description, from_outside)

namespace command {
TUNER_WIRE_FIELDS(StartCompiler, worker, compiler)
TUNER_WIRE_FIELDS(StartDevice, worker, device)
TUNER_WIRE_FIELDS(Pass, worker, message)
TUNER_WIRE_FIELDS(End, worker)
}  // namespace command

namespace event {
template <class Archive>
void serialize(Archive& /*archive*/, Heartbeat& /*heartbeat*/) {}
TUNER_WIRE_FIELDS(Said, worker, message, errors)
TUNER_WIRE_FIELDS(Died, worker, death, errors)
TUNER_WIRE_FIELDS(NeverStarted, worker, reason)
TUNER_WIRE_FIELDS(Reading, device, disturbances, disturbed, last_disturbance)
}  // namespace event

std::string_view protocol_version() { return "tuner " TUNER_VERSION; }

std::string encode(const Command& command) { return to_wire(command); }
std::string encode(const Event& event) { return to_wire(event); }
Command decode_command(std::string bytes) { return from_wire<Command>(std::move(bytes)); }
Event decode_event(std::string bytes) { return from_wire<Event>(std::move(bytes)); }

}  // namespace tuner
