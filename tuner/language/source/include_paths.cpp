#include "tuner/language/source/include_paths.hpp"

#include <algorithm>
#include <array>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

struct PathFlag {
  std::string_view name;
  bool names_folder;
};

// A name comes before the shorter ones that it starts with.
constexpr std::array<PathFlag, 13> path_flags = {{{"-I", true},
                                                  {"-isystem", true},
                                                  {"-iquote", true},
                                                  {"-idirafter", true},
                                                  {"-include-path", true},
                                                  {"--include-path", true},
                                                  {"--include-directory", true},
                                                  {"--system-include", true},
                                                  {"-imacros", false},
                                                  {"-include", false},
                                                  {"--include", false},
                                                  {"-pre-include", false},
                                                  {"--pre-include", false}}};

// Also takes apart what -Xcompiler and -Wp pass on.
std::vector<std::string> words_of_flags(std::string_view flags) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char character : flags) {
    if (character == quote || (quote == 0 && (character == '"' || character == '\''))) {
      quote = quote == 0 ? character : '\0';
    } else if (character == ',' || (character == '=' && words.back().starts_with('-')) ||
               (character == ' ' && (quote == 0 || words.back().starts_with('-')))) {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += character;
    }
  }
  return words;
}

}  // namespace

void IncludePaths::add_flags(std::string_view flags) {
  // nvcc takes lists, so a flag holds for each word up to the next flag.
  const PathFlag* flag = path_flags.end();
  for (const std::string& word : words_of_flags(flags)) {
    std::string_view value = word;
    if (word.starts_with('-')) {
      flag = std::ranges::find_if(
          path_flags, [&](const PathFlag& each) { return word.starts_with(each.name); });
      if (flag != path_flags.end()) value.remove_prefix(flag->name.size());
    }
    if (flag == path_flags.end() || value.empty()) continue;
    if (flag->names_folder) {
      add_folder(value);
    } else {
      forced.emplace_back(value);
    }
  }
}

void IncludePaths::add_host_variables() {
  add_flags(environment("CXX"));
  add_folder_lists();
}

void IncludePaths::add_nvcc_variables() {
  // nvcc.profile adds to the last two.
  for (const char* name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "INCLUDES", "SYSTEM_INCLUDES"}) {
    add_flags(environment(name));
  }
  add_folder_lists();
}

void IncludePaths::add_nvrtc_variables() { add_flags(environment("NVRTC_APPEND_FLAGS")); }

void IncludePaths::add_folder(const std::filesystem::path& folder) {
  if (folder.is_absolute() && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
}

void IncludePaths::add_folder_lists() {
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const std::string list = environment(name);
    for (const std::string_view folder : split(list, ':')) add_folder(folder);
  }
}

}  // namespace tuner
