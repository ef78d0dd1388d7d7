#pragma once

#include <functional>
#include <optional>
#include <span>

#include "tuner/workers/device/protocol.hpp"
#include "tuner/workers/device/reference_memory.hpp"

namespace tuner {

// Has the main process run its GivenReference on buffers that are on this worker's device.
class ReferenceLink {
 public:
  using Send = std::function<void(const Reply&)>;

  explicit ReferenceLink(Send send) : send_(std::move(send)) {}

  // Each list has an address for each buffer. Both throw DeviceError if the function fails.
  void compute(Device& device, const request::Prepare& problem, std::span<const Address> inputs,
               std::span<const Address> targets);
  // The times stay with the main process.
  void time(Device& device, const request::Prepare& problem, std::span<const Address> inputs,
            std::size_t copies);

 private:
  std::span<char> ask(Device& device, const request::Prepare& problem,
                      std::span<const Address> inputs, ReferenceCall& call);

  Send send_;
  std::optional<ReferenceMemory> memory_;
};

}  // namespace tuner
