#include "tuner/backend/cuda/nvrtc/installed_toolkits.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "tuner/support/error.hpp"
#include "tuner/support/run_program.hpp"
#include "tuner/support/shared_library.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

using Folders = std::vector<fs::path>;

constexpr std::array nvrtc_majors = {13, 12};

std::string nvrtc_name(int major) { return fmt::format("libnvrtc.so.{}", major); }

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// The highest version first.
Folders entries_named(const fs::path& folder, std::string_view prefix) {
  Folders entries;
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.filename().native().starts_with(prefix)) entries.push_back(entry);
  }
  std::ranges::sort(entries, [](const fs::path& one, const fs::path& other) {
    return ::strverscmp(one.c_str(), other.c_str()) > 0;
  });
  return entries;
}

// The last two are for the folder `nvidia` that pip's wheels share.
Folders library_folders_in(const fs::path& root) {
  if (root.empty()) return {};
  return {root / "lib64", root / "lib", root / "cu13/lib", root / "cuda_nvrtc/lib"};
}

// Such as one of CUDA 11, or one without NVRTC, which may have been named for another program.
bool is_of_cuda(const fs::path& root) {
  return is_there(root / "bin/nvcc") || is_there(root / "conda-meta") ||
         std::ranges::any_of(library_folders_in(root), [](const fs::path& folder) {
           return !entries_named(folder, "libcudart.").empty();
         });
}

// A wheel has the program in tuner/bin and libtuner in tuner/lib, and NVIDIA's wheels beside tuner.
Folders wheel_roots() {
  Folders roots;
  Dl_info own{};
  const bool is_known = ::dladdr(reinterpret_cast<void*>(&wheel_roots), &own) != 0;
  for (const char* file : {is_known ? own.dli_fname : "", "/proc/self/exe"}) {
    std::error_code ignored;
    const fs::path package = fs::canonical(file, ignored).parent_path().parent_path();
    if (package.filename() == "tuner") roots.push_back(package.parent_path() / "nvidia");
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const fs::path prefix = environment(variable);
    if (prefix.empty()) continue;
    for (const fs::path& python : entries_named(prefix / "lib", "python3"))
      roots.push_back(python / "site-packages/nvidia");
  }
  return roots;
}

Folders usual_library_folders() {
  Folders roots = {fs::path(TUNER_BUILD_CUDA_INCLUDE).parent_path(), environment("CONDA_PREFIX"),
                   "/usr/local/cuda", "/opt/cuda"};
  if (const auto nvcc = find_program("nvcc")) {
    std::error_code ignored;
    roots.push_back(fs::canonical(*nvcc, ignored).parent_path().parent_path());
  }
  std::ranges::copy(entries_named("/usr/local", "cuda-"), std::back_inserter(roots));
  std::ranges::copy(wheel_roots(), std::back_inserter(roots));
  Folders folders;
  for (const fs::path& root : roots)
    std::ranges::copy(library_folders_in(root), std::back_inserter(folders));
  const std::string searched = environment("LD_LIBRARY_PATH");
  for (const std::string_view folder : split(searched, ':')) folders.emplace_back(folder);
  folders.insert(folders.end(), {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"});
  return folders;
}

Folders include_folders_for(const fs::path& library, int major) {
  const fs::path root = library.parent_path().parent_path();
  const fs::path above = root.parent_path();
  if (root.filename() == "cuda_nvrtc" && is_there(above / "cuda_runtime/include")) {
    return {above / "cuda_runtime/include", above / "cuda_cccl/include",
            above / "cuda_nvcc/include"};
  }
  Folders folders = {root / "include", root / "targets/x86_64-linux/include",
                     root / "targets/sbsa-linux/include", root / "targets/aarch64-linux/include",
                     above / "include"};
  if (major == CUDA_VERSION / 1000) folders.emplace_back(TUNER_BUILD_CUDA_INCLUDE);
  for (const fs::path& folder : folders) {
    if (is_there(folder / "cuda_fp16.h")) return {folder, folder / "cccl"};
  }
  return {};
}

// The version is read off a file's name, so that a query need not load NVRTC.
Toolkit toolkit_of(const fs::path& library, int major) {
  Toolkit toolkit{.library = library,
                  .include_folders = include_folders_for(library, major),
                  .version = std::to_string(major),
                  .major = major};
  for (int minor = 20; minor >= 0; --minor) {
    const std::string version = fmt::format("{}.{}", major, minor);
    const fs::path builtins = library.parent_path() / ("libnvrtc-builtins.so." + version);
    if (!is_there(builtins)) continue;
    toolkit.builtins = builtins;
    toolkit.version = version;
    toolkit.minor = minor;
    break;
  }
  return toolkit;
}

// Returns whether those folders hold any, new or not.
bool add_toolkits(std::vector<Toolkit>& toolkits, const Folders& folders) {
  bool holds_any = false;
  for (const fs::path& folder : folders) {
    for (const int major : nvrtc_majors) {
      std::error_code missing;
      const fs::path library = fs::canonical(folder / nvrtc_name(major), missing);
      if (missing) continue;
      holds_any = true;
      if (std::ranges::count(toolkits, library, &Toolkit::library) == 0)
        toolkits.push_back(toolkit_of(library, major));
    }
  }
  return holds_any;
}

}  // namespace

bool Toolkit::has_header(const fs::path& name) const {
  return std::ranges::any_of(include_folders,
                             [&](const fs::path& folder) { return is_there(folder / name); });
}

std::vector<Toolkit> installed_toolkits() {
  std::vector<Toolkit> toolkits;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const fs::path root = environment(variable);
    if (root.empty() || add_toolkits(toolkits, library_folders_in(root)) || is_of_cuda(root))
      continue;
    throw Unavailable(fmt::format("{} is '{}', which {}", variable, root.native(),
                                  is_there(root) ? "holds no CUDA toolkit" : "does not exist"),
                      "name the folder that has lib64/libnvrtc.so.13 or .12, or unset it");
  }
  const auto named = std::ssize(toolkits);
  add_toolkits(toolkits, usual_library_folders());
  // PyTorch, for one, brings NVRTC with only some of the headers.
  std::stable_partition(toolkits.begin() + named, toolkits.end(),
                        [](const Toolkit& each) { return each.has_header("cuda/std/limits"); });
  for (const int major : nvrtc_majors) {
    if (!toolkits.empty()) break;
    std::string reason;
    if (const auto library = SharedLibrary::open(nvrtc_name(major), reason))
      toolkits.push_back(toolkit_of(library->path(), major));
  }
  if (!toolkits.empty()) return toolkits;
  throw Unavailable("NVRTC, the CUDA run-time compiler, is missing (libnvrtc.so.13 or .12)",
                    "install the CUDA toolkit, and set CUDA_HOME if it is not in /usr/local/cuda");
}

}  // namespace tuner
