#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace tuner {

// The folders of this process's control group and of those above it, whose limits all apply: those
// of version 2, and those of version 1 for a controller such as "cpu". Some may not exist.
std::vector<std::filesystem::path> cgroup_folders(std::string_view controller,
                                                  const std::filesystem::path& root = "/");

}  // namespace tuner
