#pragma once

#include <string>
#include <string_view>

#include "tuner/language/template.hpp"
#include "tuner/planning/device_info.hpp"

namespace tuner {

// 90 for "sm_90a" or "compute_90", and 0 if there is no number.
int number_of_arch(std::string_view arch);

// What to compile the template for: "sm_90a", or nothing for the cpu device. Throws Unavailable if
// its `arch` line rules the device out.
std::string arch_for(const Template& kt, const DeviceInfo& device);

}  // namespace tuner
