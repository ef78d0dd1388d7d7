#include "tuner/backend/cpu/run/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>

#include "tuner/backend/cpu/text.hpp"
#include "tuner/support/cgroups.hpp"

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
  const char* limit_file;
  const char* usage_file;
  const char* statistics_prefix;
};

constexpr CgroupVersion cgroup_versions[] = {
    {"memory.max", "memory.current", ""},
    {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"},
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
  for (const fs::path& folder : cgroup_folders("memory")) {
    for (const CgroupVersion& version : cgroup_versions) heed_group(allowance, version, folder);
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
