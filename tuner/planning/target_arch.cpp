#include "tuner/planning/target_arch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Machine code runs on later minor versions, unless it is for one architecture alone.
bool runs_on(const std::string& arch, std::int64_t device_arch) {
  const std::int64_t number = std::stoi(arch.substr(std::size("sm_") - 1));
  return number == device_arch ||
         (!arch.ends_with('a') && number / 10 == device_arch / 10 && number < device_arch);
}

}  // namespace

std::string arch_for(const Template& kt, const DeviceInfo& device) {
  if (device.is_cpu()) return {};
  if (kt.archs.empty()) return fmt::format("sm_{}", device.arch);
  std::string newest;
  for (const std::string& arch : kt.archs) {
    if (runs_on(arch, device.arch)) newest = std::max(newest, arch);
  }
  if (newest.empty()) {
    throw Unavailable(
        fmt::format("{} runs only on {}, not on sm_{}", kt.path, join(kt.archs, ", "), device.arch),
        "that is what its `arch` line says");
  }
  return newest;
}

}  // namespace tuner
