#pragma once

#include <vector>

#include "tuner/tune/checks/size_axes.hpp"

namespace tuner {

// Small and odd problems, none larger than the tuned one: with all sizes changed, and each alone.
std::vector<Problem> odd_sizes(const SizeAxes& axes, const Problem& tuned);

// Each size made odd, just below what it is in `problem`.
Problem just_below(const SizeAxes& axes, const Problem& problem);

// The lengths at which a variant may change its ways along an axis: first what one block takes, if
// its grid shows that, and then the values of its params.
std::vector<std::int64_t> tile_lengths(const SizeAxes& axes, std::size_t axis,
                                       const Instance& tuned, const Interface& interface,
                                       const DeviceInfo& device);

// Problems at and around those lengths.
std::vector<Problem> tile_edges(const SizeAxes& axes, const Instance& tuned,
                                const Interface& interface, const DeviceInfo& device);

}  // namespace tuner
