#include "tuner/backend/cuda/nvrtc/toolkit.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "tuner/planning/target_arch.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/shared_library.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

thread_local const Toolkit* toolkit_in_use = nullptr;

// 0 if there is no driver. Asking does not start it.
int newest_major_of_driver() {
  std::string reason;
  const auto library = SharedLibrary::open("libcuda.so.1", reason);
  auto* get_version = library ? library->find<int(int*)>("cuDriverGetVersion") : nullptr;
  int version = 0;
  return get_version != nullptr && get_version(&version) == 0 ? version / 1000 : 0;
}

// The library is unloaded again, or a caller of libtuner that asks for NVRTC would be given it.
std::vector<int> ask_for_archs(const Toolkit& toolkit) {
  const std::unique_ptr<void, int (*)(void*)> library(
      ::dlopen(toolkit.library.c_str(), RTLD_LAZY | RTLD_LOCAL), ::dlclose);
  if (!library) return {};
  using Ask = int (*)(int*);
  const auto count = reinterpret_cast<Ask>(::dlsym(library.get(), "nvrtcGetNumSupportedArchs"));
  const auto list = reinterpret_cast<Ask>(::dlsym(library.get(), "nvrtcGetSupportedArchs"));
  int size = 0;
  if (count == nullptr || list == nullptr || count(&size) != 0) return {};
  std::vector<int> archs(size);
  list(archs.data());
  return archs;
}

// In ascending order. Empty if the library cannot be loaded.
const std::vector<int>& archs_of(const Toolkit& toolkit) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::vector<int>> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace(toolkit.library);
  if (is_new) entry->second = ask_for_archs(toolkit);
  return entry->second;
}

auto first_that_compiles(int arch, const std::vector<Toolkit>& toolkits) {
  return std::ranges::find_if(toolkits, [&](const Toolkit& each) {
    return arch == 0 || std::ranges::binary_search(archs_of(each), arch);
  });
}

}  // namespace

std::vector<Toolkit> usable_toolkits() {
  std::vector<Toolkit> toolkits = installed_toolkits();
  const auto [oldest, newest] = std::ranges::minmax_element(toolkits, {}, &Toolkit::major);
  if (oldest->major == newest->major) return toolkits;
  // Machine code runs on any driver of its toolkit's major version.
  if (const int most = newest_major_of_driver(); most >= oldest->major)
    std::erase_if(toolkits, [&](const Toolkit& each) { return each.major > most; });
  return toolkits;
}

const Toolkit& toolkit_for(std::string_view arch, const std::vector<Toolkit>& toolkits) {
  if (toolkits.size() == 1) return toolkits.front();
  const auto found = first_that_compiles(number_of_arch(arch), toolkits);
  return found != toolkits.end() ? *found : toolkits.front();
}

void require_toolkit_for(std::string_view arch, const std::vector<Toolkit>& toolkits) {
  const int number = number_of_arch(arch);
  if (first_that_compiles(number, toolkits) != toolkits.end()) return;
  std::vector<std::string> offers;
  bool wants_older = false;
  for (const Toolkit& toolkit : toolkits) {
    const std::vector<int>& archs = archs_of(toolkit);
    wants_older = wants_older || (!archs.empty() && number < archs.front());
    offers.push_back(fmt::format(
        "NVRTC {} in {} {}", toolkit.version, toolkit.library.parent_path().native(),
        archs.empty() ? "cannot be loaded"
                      : fmt::format("is for sm_{} to sm_{}", archs.front(), archs.back())));
  }
  throw Unavailable(
      fmt::format("no CUDA toolkit here compiles for sm_{}: {}", number, join(offers, "; ")),
      fmt::format("install {} toolkit, and name it in CUDA_HOME",
                  wants_older ? "an older" : "a newer"));
}

Toolkit find_toolkit() {
  return toolkit_in_use != nullptr ? *toolkit_in_use : usable_toolkits().front();
}

ToolkitInUse::ToolkitInUse(Toolkit toolkit)
    : toolkit_(std::move(toolkit)), outer_(std::exchange(toolkit_in_use, &toolkit_)) {}

ToolkitInUse::~ToolkitInUse() { toolkit_in_use = outer_; }

}  // namespace tuner
