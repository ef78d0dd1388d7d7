#include "tuner/api/worker_program.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

fs::path find_own_folder() {
  Dl_info info{};
  if (::dladdr(reinterpret_cast<void*>(&find_own_folder), &info) == 0) return {};
  std::error_code ignored;
  return fs::canonical(info.dli_fname, ignored).parent_path();
}

// Found on loading, since the loader's path may be relative and the program may change folder.
const fs::path own_folder = find_own_folder();

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

fs::path worker_program(const fs::path& chosen) {
  fs::path program = chosen.empty() ? fs::path(environment("TUNER_PROGRAM")) : chosen;
  if (program.empty()) {
    program = (own_folder / TUNER_INSTALLED_PROGRAM).lexically_normal();
    if (const fs::path built = own_folder.parent_path() / "bin" / "tuner";
        !is_program(program) && is_program(built)) {
      program = built;
    }
  }
  if (!is_program(program)) {
    throw Unavailable(
        fmt::format("libtuner needs the `tuner` program to compile, and '{}' is not one",
                    program.string()),
        "give its path in the option tuner_program, or in TUNER_PROGRAM");
  }
  return fs::absolute(program);
}

}  // namespace tuner
