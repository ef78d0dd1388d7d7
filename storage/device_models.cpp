#include "storage/device_models.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tuner::storage {
namespace {

struct Model {
  double arch = 0;  // 0 for a CPU.
  double sm_count = 0;
  double memory_bytes = 0;
  double gb_per_s = 0;  // 0 where not known.
};

Model model_of(const Device& device) {
  const auto properties = nlohmann::json::parse(device.properties, nullptr, false);
  const auto number = [&](const char* name) {
    const auto found = properties.find(name);
    return found != properties.end() && found->is_number() ? found->get<double>() : 0;
  };
  return {number("arch"), number("sm_count"), number("memory_bytes"),
          2 * number("memory_clock_khz") * number("memory_bus_bits") / 8 / 1e6};
}

// Drivers keep back up to a few percent of the memory, and ECC a sixteenth. Cards that share a name
// differ by more. launch/context.hpp matches an exported header's GPUs in the same way.
bool is_near(double one, double other) {
  return one == 0 || other == 0 || 10 * std::min(one, other) >= 9 * std::max(one, other);
}

}  // namespace

bool is_same_model(const Device& one, const Device& other) {
  if (one.name != other.name) return false;
  const Model a = model_of(one);
  const Model b = model_of(other);
  if (a.arch == 0 || a.memory_bytes == 0 || b.memory_bytes == 0) return one.key == other.key;
  return a.arch == b.arch && a.sm_count == b.sm_count && is_near(a.memory_bytes, b.memory_bytes) &&
         is_near(a.gb_per_s, b.gb_per_s);
}

Device with_key_among(std::span<const Device> known, Device device) {
  const auto same =
      std::ranges::find_if(known, [&](const Device& each) { return is_same_model(each, device); });
  if (same != known.end()) {
    device.key = same->key;
    return device;
  }
  const double gb_per_s = model_of(device).gb_per_s;
  while (gb_per_s != 0 && std::ranges::count(known, device.key, &Device::key) != 0)
    device.key += fmt::format(", {:.0f} GB/s", gb_per_s);
  return device;
}

}  // namespace tuner::storage
