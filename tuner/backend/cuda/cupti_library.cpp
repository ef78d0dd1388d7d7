#include "tuner/backend/cuda/cupti_library.hpp"

#include <cuda.h>
#include <fmt/core.h>

#include "tuner/backend/cuda/nvrtc/installed_toolkits.hpp"
#include "tuner/support/error.hpp"

namespace tuner {

SharedLibrary load_cupti() {
  std::vector<std::filesystem::path> folders;
  for (const Toolkit& toolkit : installed_toolkits()) {
    const std::filesystem::path beside = toolkit.library.parent_path();
    folders.insert(folders.end(),
                   {beside, beside / "../extras/CUPTI/lib64",
                    beside / "../../../extras/CUPTI/lib64", beside / "../../cuda_cupti/lib"});
  }
  folders.emplace_back();
  std::string reason;
  const std::string name = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  for (const std::filesystem::path& folder : folders) {
    if (const auto library = SharedLibrary::open(folder / name, reason)) {
      // CUPTI asks the loader for this one by name alone, which finds it once it is loaded.
      SharedLibrary::open(library->path().parent_path() / "libnvperf_host.so", reason);
      return *library;
    }
  }
  throw Unavailable(fmt::format("CUPTI is not installed ({})", name),
                    "install it with the CUDA toolkit, or add its folder to LD_LIBRARY_PATH");
}

}  // namespace tuner
