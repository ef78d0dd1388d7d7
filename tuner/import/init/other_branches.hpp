#pragma once

#include <vector>

#include "tuner/language/source/sources.hpp"

namespace tuner::init {

// For each line, whether it is in a branch of an #if that gives way to another: to the one that a
// compile without -D takes, or to the first if their braces do not pair up. Other branches are read
// together, since a param may choose between them.
std::vector<bool> lines_passed_over(const Sources& sources);

}  // namespace tuner::init
