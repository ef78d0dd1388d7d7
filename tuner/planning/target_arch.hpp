#pragma once

#include <string>

#include "tuner/language/template.hpp"
#include "tuner/planning/device_info.hpp"

namespace tuner {

// What to compile the template for: "sm_90a", or nothing for the cpu device. Throws Unavailable if
// its `arch` line rules the device out.
std::string arch_for(const Template& kt, const DeviceInfo& device);

}  // namespace tuner
