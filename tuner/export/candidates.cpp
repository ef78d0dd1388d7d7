#include "tuner/export/candidates.hpp"

#include <algorithm>
#include <set>

namespace tuner {
namespace {

Roster roster_of(const Template& kt, const Shipment::Device& device,
                 const std::vector<Literal>& fixed, bool any_device) {
  Roster roster{device, any_device};
  for (const bool is_default : {false, true}) {
    roster.verdicts = roster.candidates.size();
    for (const Shipment::Tuning& tuning : device.tunings) {
      const bool is_offered = is_default ? tuning.verdict.baseline.timing.has_value() : !any_device;
      if (is_offered && tuning.problem.fixed == fixed)
        roster.candidates.push_back({kt, tuning, device.info, is_default, any_device});
    }
  }
  return roster;
}

Family family_of(const Shipment& shipment, const std::vector<Literal>& fixed) {
  Family family{fixed};
  std::ranges::copy_if(shipment.barred, std::back_inserter(family.barred),
                       [&](const Shipment::Barred& gpu) { return gpu.fixed == fixed; });
  std::vector<const Shipment::Device*> devices;
  for (const Shipment::Device& device : shipment.devices) {
    Roster roster = roster_of(shipment.kt, device, fixed, false);
    if (!roster.candidates.empty()) family.rosters.push_back(std::move(roster));
    devices.push_back(&device);
  }
  std::ranges::stable_sort(devices, std::greater{},
                           [](const Shipment::Device* device) { return device->info.arch; });
  std::set<std::int64_t> archs;
  for (const Shipment::Device* device : devices) {
    Roster roster = roster_of(shipment.kt, *device, fixed, true);
    if (!roster.candidates.empty() && archs.insert(device->info.arch).second)
      family.rosters.push_back(std::move(roster));
  }
  return family;
}

}  // namespace

const Configuration& Candidate::configuration() const {
  return is_default ? tuning.verdict.baseline.configuration : tuning.verdict.configuration;
}

const Interface& Candidate::interface() const {
  return is_default ? tuning.verdict.baseline.interface : tuning.verdict.interface;
}

bool Candidate::any_size() const {
  return is_default ? tuning.verdict.baseline.right_at_other_sizes
                    : tuning.verdict.right_at_other_sizes;
}

const std::optional<SizeRange>& Candidate::range() const {
  return is_default ? tuning.verdict.baseline.range : tuning.verdict.range;
}

bool Candidate::has_machine_code() const {
  return !any_device && configuration() == tuning.verdict.configuration;
}

Scope Candidate::scope() const { return Planner(instance(), interface(), device).scope(); }

std::vector<Family> families_of(const Shipment& shipment) {
  std::vector<Family> families;
  for (const Shipment::Device& device : shipment.devices) {
    for (const Shipment::Tuning& tuning : device.tunings) {
      if (std::ranges::count(families, tuning.problem.fixed, &Family::fixed) == 0)
        families.push_back(family_of(shipment, tuning.problem.fixed));
    }
  }
  return families;
}

}  // namespace tuner
