#pragma once

#include "tuner/language/instance.hpp"
#include "tuner/planning/plan.hpp"

namespace tuner {

// What an instance's schedule is made from.
struct Lowering {
  Instance instance;
  const Interface& interface;
  const DeviceInfo& device;
  const std::vector<Constants::Fill>* fills = nullptr;  // Without them, scratch is not filled.
  const ValueLayouts* layouts = nullptr;                // Without them, no struct is built.
  const std::vector<Launch>* other_lines = nullptr;     // In place of the launches.
  bool for_callers = false;   // With the `require` lines, and the buffers that must not overlap.
  bool knows_kernels = true;  // The code that runs is the code that `interface` describes.
  bool knows_device = true;   // If not, `device` only stands in for the one that will run it.

  [[nodiscard]] const std::vector<Launch>& lines() const {
    return other_lines != nullptr ? *other_lines : instance.kt.launches;
  }
  // Evaluates what does not use resident_blocks. It refers to what this does.
  [[nodiscard]] Scope scope() const;
  // How many blocks of that line's kernel the device holds at once; 0 if it refuses them.
  [[nodiscard]] std::int64_t resident_blocks(std::size_t line, const Geometry& geometry) const;
};

DeviceFacts facts_of(const DeviceInfo& device);

// Works out all that does not depend on the sizes. Throws InputError for a symbol or a fill of the
// wrong type.
Schedule lower(const Lowering& lowering);

// For each of that schedule's members, what a fault there means, if it can have one.
std::vector<Snippet> member_faults(const Lowering& lowering);

}  // namespace tuner
