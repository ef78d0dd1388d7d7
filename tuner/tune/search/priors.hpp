#pragma once

#include <functional>
#include <vector>

#include "search/strategy.hpp"
#include "tuner/tune/measurement_log.hpp"

namespace tuner {

// What the cache knows of the same template on other devices, at other sizes and from earlier
// source: the few tasks most like this one.
std::vector<search::Prior> priors_for(const Job& job, const DeviceInfo& device,
                                      const ParamSpace& space, const MeasurementLog& measurements);

// Threads per block, blocks and shared memory, where they vary and need no compile to work out.
std::function<std::vector<double>(const search::Point&)> launch_traits(const Job& job,
                                                                       const ParamSpace& space);

}  // namespace tuner
