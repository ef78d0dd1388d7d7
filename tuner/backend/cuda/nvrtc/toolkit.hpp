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
  std::string version;  // "13.0".
};

// Looks under $CUDA_HOME, $CUDA_PATH, the toolkit that the program was built with, $CONDA_PREFIX,
// /usr/local/cuda and /opt/cuda, then asks the dynamic loader. Throws Unavailable.
Toolkit find_toolkit();

}  // namespace tuner
