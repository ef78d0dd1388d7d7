#include "tuner/results/sharing/private_folders.hpp"

#include <algorithm>
#include <vector>

#include "tuner/results/sharing/absolute_paths.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

// A shorter run of bytes could be in machine code by chance.
constexpr std::size_t shortest_folder = 4;

std::string file_name_of(const std::string& text) {
  const fs::path path = text.ends_with('/') ? text.substr(0, text.size() - 1) : text;
  if (path == environment("HOME") || path.parent_path() == "/home") return "~";
  // One word after a slash is more likely a unit or a closing tag.
  return path.parent_path() == "/" ? text : path.filename().string();
}

// As PTX spells a string.
std::string as_numbers(std::string_view text) {
  std::vector<std::string> numbers;
  for (const char byte : text) numbers.push_back(std::to_string(static_cast<unsigned char>(byte)));
  return join(numbers, ", ") + ",";
}

void overwrite_folder(const std::string& folder, storage::Code& code) {
  const std::string here = "." + std::string(folder.size() - 1, '/');
  for (const char next : {'/', '\0', '"'}) {
    code.image = replace_all(std::move(code.image), folder + next, here + next);
    code.default_ptx = replace_all(std::move(code.default_ptx), folder + next, here + next);
  }
  code.default_ptx =
      replace_all(std::move(code.default_ptx), as_numbers(folder + '/'), as_numbers(here + '/'));
}

}  // namespace

void PrivateFolders::add(const storage::Source& source) {
  add(fs::path(source.path));
  for (const storage::File& file : source.files) add(fs::path(file.name));
}

void PrivateFolders::add(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const bool climbs = folder.native().starts_with("../") && folder.filename() != "..";
  if (climbs || (folder.is_absolute() && folder.has_relative_path())) folders_.insert(folder);
}

std::string PrivateFolders::hidden_in(std::string_view text) const {
  std::string shortened(text);
  for (const std::string& folder : folders_) {
    const std::string start = folder + '/';
    for (std::size_t at = 0; (at = shortened.find(start, at)) != std::string::npos; ++at) {
      if (may_start_path(shortened, at)) shortened.erase(at, start.size());
    }
  }
  return replace_absolute_paths(shortened, PathsIn::prose, file_name_of);
}

storage::Code PrivateFolders::hidden_in(storage::Code code) const {
  // A compiler may also name the folder that it ran in, which is likely to be one of those above.
  std::set<std::string, std::greater<>> all;
  for (const std::string& each : folders_) {
    for (fs::path folder = each;
         folder.native().size() >= shortest_folder && folder.filename() != "..";
         folder = folder.parent_path()) {
      if (!all.insert(folder).second) break;
    }
  }
  for (const std::string& folder : all) overwrite_folder(folder, code);
  return code;
}

}  // namespace tuner
