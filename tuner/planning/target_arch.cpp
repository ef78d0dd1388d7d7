#include "tuner/planning/target_arch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Machine code runs on later minor versions, unless it is for one architecture alone.
bool runs_on(const std::string& arch, std::int64_t device_arch) {
  const std::int64_t number = number_of_arch(arch);
  return number == device_arch ||
         (!arch.ends_with('a') && number / 10 == device_arch / 10 && number < device_arch);
}

}  // namespace

int number_of_arch(std::string_view arch) {
  arch.remove_prefix(arch.find('_') + 1);
  int number = 0;
  std::from_chars(arch.begin(), arch.end(), number);
  return number;
}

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
  // A Jetson runs no machine code but that of its own version.
  constexpr std::array<std::int64_t, 3> of_jetsons = {72, 87, 101};
  if (std::ranges::count(of_jetsons, device.arch) != 0 && !newest.ends_with('a'))
    return fmt::format("sm_{}{}", device.arch, newest.ends_with('f') ? "f" : "");
  return newest;
}

}  // namespace tuner
