#pragma once

#include <span>
#include <vector>

#include "search/factors.hpp"
#include "search/table.hpp"

namespace tuner::search {

// A table for each factor, within one bound on effort and memory for them all. A factor is built up
// a constraint at a time: listed while that is affordable, and sampled from there on.
std::vector<Table> count_space(const std::vector<Axis>& axes, std::span<const Factor> factors,
                               Checker& checker);

}  // namespace tuner::search
