#include "tuner/support/cgroups.hpp"

#include <algorithm>
#include <fstream>
#include <string>

#include "tuner/support/text.hpp"

namespace tuner {

std::vector<std::filesystem::path> cgroup_folders(std::string_view controller,
                                                  const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "3:cpu,cpuacct:/path", or in version 2 "0::/path".
  for (std::string line; std::getline(groups, line);) {
    const std::string_view rest = std::string_view(line).substr(line.find(':') + 1);
    const std::string_view controllers = rest.substr(0, rest.find(':'));
    std::filesystem::path folder = root / "sys/fs/cgroup";
    if (!controllers.empty()) {
      if (std::ranges::count(split(controllers, ','), controller) == 0) continue;
      folder /= controller;
    }
    folders.push_back(folder);
    for (const std::string_view part : split(rest.substr(rest.find(':') + 1), '/'))
      folders.push_back(folder /= part);
  }
  return folders;
}

}  // namespace tuner
