#pragma once

#include "tuner/backend/device.hpp"

namespace tuner {

// The driver ended a kernel that kept a display waiting. It is a timeout, and would come again.
class DisplayWatchdogError : public DeviceError {
 public:
  DisplayWatchdogError()
      : DeviceError(Kind::crashed,
                    "a kernel was stopped by the time limit of a GPU that drives a display; use "
                    "smaller sizes, or a GPU without a display") {}
};

}  // namespace tuner
