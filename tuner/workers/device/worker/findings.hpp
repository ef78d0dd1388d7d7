#pragma once

#include <string>

#include "tuner/backend/device.hpp"
#include "tuner/workers/device/protocol.hpp"

namespace tuner {

// What one check kernel counted.
struct Finding {
  enum class Kind { before_start, past_end, changed_input, output };  // The gravest first.

  Kind kind = Kind::output;
  const BufferSpec* buffer = nullptr;
  const Field* field = nullptr;
  Address got = 0;  // The buffer's start, or the guard zone's.
  Address want = 0;
  std::size_t zone_bytes = 0;
  const checks::Rule* rule = nullptr;
  Address initial = 0;
  checks::Tally tally{};

  [[nodiscard]] bool is_fault() const { return tally.wrong != 0 || tally.unwritten != 0; }
};

// The status and message for a fault, with the values at its first index, read from the device.
Outcome explain(const Finding& fault, Device& device, Leniency leniency);

}  // namespace tuner
