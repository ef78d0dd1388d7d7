#include "tuner/backend/cuda/nvrtc/toolkit.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <optional>

#include "tuner/support/error.hpp"
#include "tuner/support/shared_library.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

constexpr std::array library_names = {"libnvrtc.so.13", "libnvrtc.so.12"};

bool exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A wheel has the program in tuner/bin and libtuner in tuner/lib, and NVIDIA's wheels beside tuner.
void add_wheels(std::vector<fs::path>& roots) {
  Dl_info own{};
  const bool is_known = ::dladdr(reinterpret_cast<void*>(&add_wheels), &own) != 0;
  for (const char* file : {is_known ? own.dli_fname : "", "/proc/self/exe"}) {
    std::error_code ignored;
    const fs::path package = fs::canonical(file, ignored).parent_path().parent_path();
    if (package.filename() != "tuner") continue;
    for (const char* wheel : {"cu13", "cuda_nvrtc"}) {
      roots.push_back(package.parent_path() / "nvidia" / wheel);
    }
  }
}

std::optional<fs::path> find_library() {
  std::vector<fs::path> roots = {environment("CUDA_HOME"),
                                 environment("CUDA_PATH"),
                                 fs::path(TUNER_BUILD_CUDA_INCLUDE).parent_path(),
                                 environment("CONDA_PREFIX"),
                                 "/usr/local/cuda",
                                 "/opt/cuda"};
  add_wheels(roots);
  for (const fs::path& root : roots) {
    for (const char* folder : {"lib64", "lib"}) {
      for (const char* name : library_names) {
        if (!root.empty() && tuner::exists(root / folder / name))
          return fs::canonical(root / folder / name);
      }
    }
  }
  for (const char* name : library_names) {
    std::string reason;
    if (const auto library = SharedLibrary::open(name, reason)) return library->path();
  }
  return std::nullopt;
}

std::vector<fs::path> find_includes(const fs::path& library) {
  const fs::path root = library.parent_path().parent_path();
  for (const fs::path& folder :
       {root / "include", root / "targets/x86_64-linux/include",
        root / "targets/sbsa-linux/include", root.parent_path() / "include",
        root.parent_path() / "cuda_runtime/include", fs::path(TUNER_BUILD_CUDA_INCLUDE)}) {
    if (tuner::exists(folder / "cuda_fp16.h")) return {folder, folder / "cccl"};
  }
  return {};
}

}  // namespace

Toolkit find_toolkit() {
  const auto library = find_library();
  if (!library) {
    throw Unavailable(
        "NVRTC, the CUDA run-time compiler, is missing (libnvrtc.so.13 or .12)",
        "install the CUDA toolkit, and set CUDA_HOME if it is not in /usr/local/cuda");
  }
  Toolkit toolkit{.library = *library, .include_folders = find_includes(*library)};
  // Loading NVRTC takes longer than a whole query, so its version is read off a file's name.
  const std::string major = library->filename().string().substr(std::size("libnvrtc.so.") - 1, 2);
  for (int minor = 20; minor >= 0 && toolkit.version.empty(); --minor) {
    const std::string version = fmt::format("{}.{}", major, minor);
    const fs::path builtins = library->parent_path() / ("libnvrtc-builtins.so." + version);
    if (!tuner::exists(builtins)) continue;
    toolkit.builtins = builtins;
    toolkit.version = version;
  }
  if (toolkit.version.empty()) toolkit.version = major;
  return toolkit;
}

}  // namespace tuner
