#pragma once

#include <string>

#include "tuner/capture/replay/replay.hpp"

namespace tuner::capture {

// The largest error that another order of the same arithmetic explains.
double rounding_error(Scalar scalar);

// It may stop at the first error beyond that. `start` is what the placement held before, or empty.
Difference compare(std::string got, std::string want, const std::string& start,
                   const Placement& placement);

}  // namespace tuner::capture
