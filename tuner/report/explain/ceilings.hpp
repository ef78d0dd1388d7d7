#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/cache.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/results/readings.hpp"

namespace tuner {

// "fp32".
std::string_view name_of(Precision precision);

// Theoretical: fused multiply-adds at the highest clock. Empty for an
// architecture whose rate is not known here, and for a model whose `measured` rate shows that it
// has been cut down. peak_gb_per_s() is its counterpart.
std::optional<double> peak_gflop_per_s(const DeviceInfo& device, Precision precision,
                                       std::optional<double> measured = {});

}  // namespace tuner
