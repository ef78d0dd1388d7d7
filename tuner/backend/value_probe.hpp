#pragma once

#include <string>
#include <string_view>

#include "tuner/language/instance.hpp"
#include "tuner/planning/plan.hpp"

namespace tuner {

// Only a compiler knows where the parts of a `value` land. So a probe builds the value once with a
// plain mark in each part, and twice more for each part with other marks in it.

bool needs_probe(const Value& value);

// For after the template's source. For each value NAME that needs_probe(), it declares
// `tuner_probe_NAME(unsigned char*)`, and `tuner_probe_bytes_NAME`, which is how much that writes.
std::string value_probes(const Instance& instance);

// From what the probe wrote. Throws InputError if it cannot be built, and no caller can pass it.
ValueLayout read_layout(const Template& kt, const Value& value, const Interface& interface,
                        std::string_view images);

}  // namespace tuner
