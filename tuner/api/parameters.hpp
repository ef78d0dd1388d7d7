#pragma once

#include <functional>
#include <tuner/runtime.hpp>
#include <vector>

#include "tuner/language/template.hpp"
#include "tuner/planning/device_info.hpp"
#include "tuner/planning/interface.hpp"

namespace tuner {

// The two functions are called only if the template's text does not tell.
std::vector<runtime::Parameter> parameters_of(const Template& kt, const std::vector<Literal>& fixed,
                                              const std::function<const DeviceInfo&()>& device,
                                              const std::function<const Interface&()>& interface);

}  // namespace tuner
