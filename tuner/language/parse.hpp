#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// The -I and -D of a command line.
struct SourceFlags {
  std::vector<std::string> include_folders;
  std::vector<std::string> definitions;
};

// All of these throw InputError.

// `flags` are taken as one more `options` line, whose paths start at the working folder.
Template parse_file(const std::filesystem::path& path, const SourceFlags& flags = {});

// `path` names the template in messages, and says where its includes and data files are.
Template parse_text(std::string_view text, const std::filesystem::path& path,
                    const SourceFlags& flags = {});

// The file with an `options` line for each flag at its end.
SourceFile with_flags(SourceFile file, const SourceFlags& flags);

// Rebuilds a template from its Template::files without touching the disk. FileData has no contents.
Template parse_stored(const std::vector<SourceFile>& files);

// VALUES as given in an option such as `--param`; `origin` names that option in messages.
std::vector<Literal> parse_values(std::string_view text, std::string_view origin);

}  // namespace tuner
