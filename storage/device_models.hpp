#pragma once

#include <optional>
#include <span>

#include "storage/records.hpp"

// A device's key holds figures that drivers do not agree on, so records are matched by their
// properties. The first key that a cache was given for a model stays that model's.
namespace tuner::storage {

bool is_same_model(const Device& one, const Device& other);

// `device` under the key of its model among `known`, or else under a key that none of them has.
Device with_key_among(std::span<const Device> known, Device device);

}  // namespace tuner::storage
