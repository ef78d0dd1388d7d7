#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tuner/support/run_program.hpp"

namespace tuner::cpu {

using Arguments = std::vector<std::string>;

// The host's C++ compiler: $CXX, or the first of c++, g++ and clang++ on the PATH.
class Toolchain {
 public:
  Toolchain();  // Throws Unavailable.

  [[nodiscard]] bool is_clang() const { return is_clang_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  // Runs the compiler in `folder`, which takes its temporary files too. Throws Unavailable.
  [[nodiscard]] ProgramOutcome run(const Arguments& arguments,
                                   const std::filesystem::path& folder) const;

 private:
  Arguments command_;
  std::string version_;
  bool is_clang_ = false;
};

}  // namespace tuner::cpu
