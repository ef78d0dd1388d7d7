#include "tuner/results/sharing/portable_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tuner/language/key.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/language/source/source_line.hpp"
#include "tuner/results/sharing/absolute_paths.hpp"
#include "tuner/results/sharing/project.hpp"
#include "tuner/results/sharing/used_headers.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

using Files = std::vector<SourceFile>;
using PathEdit = std::function<std::string(const std::string&)>;

// The params that the oracle reaches are part of a task, so a verdict is found only if they stay.
Files needed_files(const Files& files) try {
  Files used = without_unused_headers(files);
  if (used.size() == files.size() &&
      std::ranges::equal(used, files, {}, &SourceFile::text, &SourceFile::text))
    return used;
  return oracle_params(parse_stored(used)) == oracle_params(parse_stored(files)) ? used : files;
} catch (const InputError&) {
  // Nothing can be made of a stored template that no longer parses, with its headers or without.
  return {files.front()};
}

std::string edited_directive(const SourceLine& line, std::string text, const PathEdit& edit) {
  if (const std::size_t open = text.find("</");
      line.keyword == "include" && open != std::string::npos && text.ends_with('>')) {
    text[open] = text.back() = '"';
  }
  const bool has_flags = line.is_tuner() && token_at(line.operands, 0).is("options");
  return replace_absolute_paths(text, has_flags ? PathsIn::prose : PathsIn::code, edit);
}

// `edit` is given the absolute paths of the lines that start with #. The code stays as it is.
// `directives` gains those lines as they turn out.
std::string edited_text(const SourceFile& file, bool is_header, const PathEdit& edit,
                        const PrivateFolders& folders, std::string& directives) try {
  const LexedFile lexed(file.name, file.text);
  const std::string_view text = lexed.text();
  std::string result;
  std::size_t copied = 0;
  const auto copy_comments = [&](std::size_t end) {
    result += folders.hidden_in(text.substr(copied, end - copied));
  };
  for (const SourceLine& line : split_lines(lexed, is_header)) {
    const bool is_code = line.keyword.empty();
    for (const Token& first : is_code ? line.tokens : line.tokens.first(1)) {
      copy_comments(first.begin);
      copied = is_code ? first.end : line.tokens.back().end;
      std::string piece(text.substr(first.begin, copied - first.begin));
      if (!is_code) directives += piece = edited_directive(line, std::move(piece), edit);
      result += piece;
    }
  }
  copy_comments(text.size());
  return result == text ? file.text : result;
} catch (const InputError&) {
  return folders.hidden_in(file.text);
}

// Moves files into a tree of the same shape, in which a folder that no directive names is d1, d2…
class Relocation {
 public:
  Relocation(const storage::Source& source, const Files& files, std::string directives)
      : named_home_(fs::path(files.front().name).lexically_normal().parent_path()),
        directives_(std::move(directives)) {
    const fs::path path = source.path;
    home_ = named_home_.is_absolute() ? named_home_
            : path.is_absolute() ? path.parent_path()
                                 : fs::absolute(named_home_ / "x").lexically_normal().parent_path();
    // An #include may leave the template's folder, and come back into it by name.
    root_ = home_;
    for (fs::path folder = home_; folder.has_relative_path(); folder = folder.parent_path()) {
      if (is_named(folder.filename())) root_ = folder.parent_path();
    }
    for (const SourceFile& file : files) {
      const fs::path place = place_of(file.name);
      directives_ += "\n/" + place.filename().native();
      while (!is_inside(place, root_)) root_ = root_.parent_path();
    }
  }

  std::string name_of(const std::string& name) {
    return disguised(place_of(name)).lexically_relative(disguised(root_));
  }

  // What a directive should say for an absolute path.
  std::string from_home(const std::string& path) {
    return disguised(place_of(replace_all(path, "\\ ", " "))).lexically_relative(disguised(home_));
  }

 private:
  [[nodiscard]] fs::path place_of(const fs::path& name) const {
    const fs::path normal = name.lexically_normal();
    return name.is_absolute() ? normal
                              : (home_ / normal.lexically_relative(named_home_)).lexically_normal();
  }

  [[nodiscard]] bool is_named(const std::string& part) const {
    const auto has_word = [&](const std::string& word) {
      for (std::size_t at = 0; (at = directives_.find(word, at)) != std::string::npos; ++at) {
        const std::size_t end = at + word.size();
        const bool opens = word.front() == '/' || at == 0 || may_start_path(directives_, at) ||
                           directives_[at - 1] == '/';
        if (opens && (word.back() == '/' || !is_word_character(directives_[end]))) return true;
      }
      return false;
    };
    return has_word(part + '/') || has_word('/' + part);
  }

  fs::path disguised(const fs::path& place) {
    fs::path real = "/";
    fs::path result = "/";
    for (const fs::path& part : place.relative_path()) {
      if (part.empty()) continue;
      const bool stays = is_inside(real, home_) || is_named(part);
      result /= stays ? part.native() : alias_of(part);
      real /= part;
    }
    return result;
  }

  const std::string& alias_of(const std::string& part) {
    std::string& alias = aliases_[part];
    while (alias.empty() || is_named(alias)) alias = fmt::format("d{}", ++aliases_made_);
    return alias;
  }

  fs::path named_home_;  // The template's folder, as the names of the files have it.
  fs::path home_;
  fs::path root_;
  std::string directives_;
  std::map<std::string, std::string> aliases_;
  int aliases_made_ = 0;
};

}  // namespace

std::vector<storage::File> portable_files(const storage::Source& source,
                                          const PrivateFolders& folders) {
  if (source.files.empty()) return {};
  Files files;
  for (const storage::File& file : source.files) files.push_back({file.name, file.contents});
  files = needed_files(files);

  bool must_move = files.front().name.starts_with("../");
  std::string directives;
  const PathEdit leave_out = [&](const std::string&) {
    must_move = true;
    return std::string();
  };
  std::vector<storage::File> portable;
  for (const SourceFile& file : files) {
    must_move = must_move || file.name.starts_with('/');
    portable.push_back(
        {file.name, edited_text(file, !portable.empty(), leave_out, folders, directives)});
  }
  if (!must_move) return portable;

  Relocation relocation(source, files, directives);
  const PathEdit move = [&](const std::string& path) { return relocation.from_home(path); };
  portable.clear();
  for (const SourceFile& file : files) {
    portable.push_back({relocation.name_of(file.name),
                        edited_text(file, !portable.empty(), move, folders, directives)});
  }
  return portable;
}

}  // namespace tuner
