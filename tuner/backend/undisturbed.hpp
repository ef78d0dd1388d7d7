#pragma once

#include <functional>
#include <string>

#include "tuner/backend/monitor.hpp"

namespace tuner {

// Calls `time` until the monitor finds nothing meanwhile, or another try would not help. `time` is
// told whether to rest between its rounds. Returns a warning, or nothing.
std::string time_undisturbed(Monitor& monitor, const std::function<void(bool rests)>& time,
                             const std::function<void()>& pause);

}  // namespace tuner
