#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/export/shipment.hpp"

namespace tuner {

// A configuration that a header may choose: a verdict, or the default that was checked with it.
struct Candidate {
  const Template& kt;
  const Shipment::Tuning& tuning;
  const DeviceInfo& device;
  bool is_default = false;
  bool any_device = false;

  [[nodiscard]] const Configuration& configuration() const;
  [[nodiscard]] const Interface& interface() const;
  [[nodiscard]] Instance instance() const { return {kt, tuning.problem, configuration()}; }
  [[nodiscard]] bool any_size() const;
  [[nodiscard]] const std::optional<SizeRange>& range() const;
  // Whether what was timed is its own machine code, on the device that it is for.
  [[nodiscard]] bool has_machine_code() const;
  // At the tuned size, and without resident_blocks.
  [[nodiscard]] Scope scope() const;
};

// The candidates of one device, in the order of lookup.
struct Roster {
  const Shipment::Device& device;
  bool any_device;  // They are that device's defaults, offered to untuned ones.
  std::size_t verdicts = 0;
  std::vector<Candidate> candidates;
};

// All that is exported for one combination of `fixed` values.
struct Family {
  std::vector<Literal> fixed;
  std::vector<Roster> rosters;  // The tuned devices, then those for any other, the newest first.
  std::vector<Shipment::Barred> barred;  // These get nothing, unlike an untuned device.

  [[nodiscard]] const Candidate& sample() const { return rosters.front().candidates.front(); }
};

// It refers to `shipment`.
std::vector<Family> families_of(const Shipment& shipment);

}  // namespace tuner
