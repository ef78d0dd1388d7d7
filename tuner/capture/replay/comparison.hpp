#pragma once

#include <string>

#include "tuner/capture/replay/replay.hpp"

namespace tuner::capture {

// The largest error that another order of the same arithmetic explains.
double rounding_error(Scalar scalar);

// It may stop at the first error beyond that.
Difference compare(std::string got, std::string want, const Placement& placement);

}  // namespace tuner::capture
