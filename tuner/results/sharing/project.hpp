#pragma once

#include <filesystem>
#include <string>

// All of these take absolute paths without links.
namespace tuner {

bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

// The repository that holds the folder, or else the folder itself.
std::filesystem::path project_of(const std::filesystem::path& folder);

// What a dump in `folder` calls a template's path: "./kernels/copy.kt" within its project, and else
// "<3fa9c2d1>/copy.kt", which only tells it from others of that name.
std::string portable_path(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace tuner
