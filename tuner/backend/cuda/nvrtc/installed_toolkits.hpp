#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tuner {

// An installation of NVRTC, with the CUDA headers that go with it.
struct Toolkit {
  std::filesystem::path library;
  std::filesystem::path builtins;  // Empty if it is not beside the library.
  std::vector<std::filesystem::path> include_folders;
  std::string version;  // "13.0", or "13" without the builtins.
  int major = 0;
  int minor = 0;

  [[nodiscard]] bool has_header(const std::filesystem::path& name) const;
};

// The most preferred first, as docs/install.md lists them. Throws Unavailable if there is none, or
// if $CUDA_HOME or $CUDA_PATH names something else.
std::vector<Toolkit> installed_toolkits();

}  // namespace tuner
