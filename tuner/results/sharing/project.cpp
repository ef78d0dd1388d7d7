#include "tuner/results/sharing/project.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

fs::path home_folder() {
  std::error_code none;
  return fs::canonical(environment("HOME"), none);
}

// Otherwise it would name a home folder, or be an absolute path but for its first slash.
bool hides_way_to(const fs::path& path, const fs::path& project) {
  const fs::path home = home_folder();
  const bool passes_home = !home.empty() && is_inside(path, home) && !is_inside(project, home);
  return is_inside(path, project) && !passes_home && project.has_relative_path() &&
         project != "/home";
}

}  // namespace

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

fs::path project_of(const fs::path& folder) {
  const fs::path home = home_folder();  // Some keep their settings in a repository there.
  for (fs::path root = folder; root.has_relative_path() && root != home;
       root = root.parent_path()) {
    if (std::error_code ignored; fs::exists(root / ".git", ignored)) return root;
  }
  return folder;
}

std::string portable_path(const fs::path& path, const fs::path& folder) {
  if (!path.is_absolute()) return path;
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  if (!hides_way_to(path, project_of(folder)) &&
      !(is_inside(folder, here) && hides_way_to(path, here))) {
    return fmt::format("<{:.8}>/{}", Hasher().add(path.parent_path().native()).hex(),
                       path.filename().native());
  }
  const std::string relative = path.lexically_relative(folder);
  return relative.starts_with("../") ? relative : "./" + relative;
}

}  // namespace tuner
