#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// Where a compiler is told to look for headers, and which to read first, other than by the -I
// options of a template. Compilers run in an empty folder, so relative folders are left out.
struct IncludePaths {
  std::vector<std::filesystem::path> folders;
  std::vector<std::string> forced;  // By -include and its like.

  // In the spelling of g++, nvcc or NVRTC.
  void add_flags(std::string_view flags);

  // What the environment tells each compiler.
  void add_host_variables();
  void add_nvcc_variables();
  void add_nvrtc_variables();

 private:
  void add_folder(const std::filesystem::path& folder);
  void add_folder_lists();
};

}  // namespace tuner
