#include "tuner/backend/cpu/run/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

#include "tuner/backend/cpu/text.hpp"

namespace tuner::cpu {
namespace {

namespace fs = std::filesystem;

// The rest of the first line that starts with `label`.
std::optional<std::string> find_line(const fs::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return std::nullopt;
}

std::optional<std::int64_t> read_number(const fs::path& path, std::string_view label = "") {
  return leading_number(find_line(path, label).value_or(""));
}

struct CgroupVersion {
  std::string_view controller;  // As /proc/self/cgroup names it.
  const char* mount;
  const char* limit_file;
  const char* usage_file;
  const char* statistics_prefix;
};

constexpr CgroupVersion cgroup_versions[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", ""},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_"},
};

struct Allowance {
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  std::int64_t left = limit;
};

void heed_group(Allowance& allowance, const CgroupVersion& version, const fs::path& folder) {
  const auto limit = read_number(folder / version.limit_file);
  if (!limit) return;
  std::int64_t used = read_number(folder / version.usage_file).value_or(0);
  // Cached files count as usage, but give way.
  for (const char* cache : {"active_file ", "inactive_file "}) {
    const std::string label = std::string(version.statistics_prefix) + cache;
    used -= read_number(folder / "memory.stat", label).value_or(0);
  }
  allowance.limit = std::min(allowance.limit, *limit);
  allowance.left = std::min(allowance.left, *limit - std::clamp<std::int64_t>(used, 0, *limit));
}

// The tightest limits of the process's group and of those above it.
Allowance cgroup_allowance() {
  Allowance allowance;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const CgroupVersion& version : cgroup_versions) {
      const std::size_t at = line.find(version.controller);
      if (at == std::string::npos) continue;
      fs::path folder = version.mount;
      heed_group(allowance, version, folder);
      const std::string group = line.substr(at + version.controller.size());
      for (const std::string_view part : split(group, '/')) {
        heed_group(allowance, version, folder /= part);
      }
    }
  }
  return allowance;
}

std::int64_t physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace

std::string processor_name() {
  const std::string line = find_line("/proc/cpuinfo", "model name").value_or("");
  const std::string_view name = trim(std::string_view(line).substr(line.find(':') + 1));
  return name.empty() ? "CPU" : std::string(name);
}

std::size_t l2_bytes_per_core() {
  const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : 1 << 20;
}

std::size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

std::size_t total_memory() { return std::min(physical_memory(), cgroup_allowance().limit); }

std::size_t available_memory() {
  const auto kibibytes = read_number("/proc/meminfo", "MemAvailable:");
  return std::min(kibibytes ? *kibibytes * 1024 : physical_memory(), cgroup_allowance().left);
}

}  // namespace tuner::cpu
