#pragma once

#include <optional>
#include <vector>

namespace tuner::search {

using Numbers = std::vector<std::vector<double>>;

// Gaussian-process regression of several series over the same points, any of which a series may
// lack. How much each feature matters is fitted, and a series may change abruptly along one.
// `values` has a row for each of `known`, and the result one for each of `wanted`. A series with no
// value at all gives infinity.
Numbers interpolate(const Numbers& known,
                    const std::vector<std::vector<std::optional<double>>>& values,
                    const Numbers& wanted);

}  // namespace tuner::search
