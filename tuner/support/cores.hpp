#pragma once

#include <filesystem>
#include <vector>

namespace tuner {

// The numbers of the cores that this thread may run on, in order. Never empty. Under a quota of
// processor time, as in a container, only as many of them as the quota keeps busy.
std::vector<int> allowed_cores(const std::filesystem::path& root = "/");

}  // namespace tuner
