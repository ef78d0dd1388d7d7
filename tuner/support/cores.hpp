#pragma once

#include <vector>

namespace tuner {

// The numbers of the cores that this thread may run on, in order. Never empty.
std::vector<int> allowed_cores();

}  // namespace tuner
