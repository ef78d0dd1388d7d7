#include "tuner/language/source/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "tuner/language/limits.hpp"
#include "tuner/language/source/header_names.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

class Loader {
 public:
  Loader(Sources& sources, const FileStore& store) : sources_(sources), store_(store) {}

  void load(const SourceFile& main) {
    const std::vector<SourceLine> lines = split_lines(add_file(main), false);
    for (const SourceLine& line : lines) {
      if (!line.is_tuner()) continue;
      Cursor cursor = directive_cursor(line);
      if (cursor.accept("options")) parse_options(cursor, sources_.options);
    }
    home_ = fs::path(main.name).parent_path();
    for (const std::string& folder : sources_.options.include_folders) {
      include_folders_.push_back(home_ / folder);
    }
    for (const Snippet& header : sources_.options.forced_includes) {
      const std::string text = fmt::format(
          "{}#include \"{}\"\n", std::string(header.position.line - 1, '\n'), header.text);
      walk(split_lines(sources_.forced.emplace_back(main.name, text), true), {home_, 0, false});
    }
    walk(lines, {home_, 0, false});
  }

 private:
  // The state of things at an #include.
  struct Site {
    fs::path folder;
    std::size_t depth;
    bool is_conditional;
  };

  const LexedFile& add_file(SourceFile file) {
    bytes_ += file.text.size();
    sources_.files.emplace_back(file.name, file.text);
    sources_.originals.push_back(std::move(file));
    return sources_.files.back();
  }

  void walk(const std::vector<SourceLine>& lines, const Site& outer) {
    for (SourceLine line : lines) {
      line.is_conditional = line.is_conditional || outer.is_conditional;
      sources_.all_lines.push_back(line);
      if (line.keyword.empty() || line.operands.empty()) continue;
      const Site site{outer.folder, outer.depth, line.is_conditional};
      if (line.keyword == "define") define(line);
      if (line.keyword == "include") include(line, site);
      if (line.keyword == "if" || line.keyword == "elif") follow_probes(line, site);
    }
  }

  void define(const SourceLine& line) {
    const Token& name = line.operands.front();
    sources_.definitions.push_back(read_definition(line.operands, line.file->position(name)));
    bodies_.emplace(name.text, line.operands.subspan(1));
  }

  void include(const SourceLine& line, const Site& site) {
    reject_lookalikes(*line.file, line.operands);
    const std::size_t index = sources_.all_lines.size() - 1;
    const Tokens name = header_name(line.operands);
    if (name.empty() && token_at(line.operands, 1).is("(")) return include_call(line, site);
    for (const Tokens each : name.empty() ? names_of_macro(line) : std::vector{name}) {
      if (!follow(line, as_written(each), each, site))
        sources_.all_lines[index].system_header = as_written(each);
    }
  }

  // `#include STD(type_traits)`. The call stands for the name, so it can lead to one of the user's
  // headers only if every definition gives the same.
  void include_call(const SourceLine& line, const Site& site) {
    const std::size_t index = sources_.all_lines.size() - 1;
    std::set<std::string> names;
    add_names_of_call(line.operands, 0, names);
    const auto is_users = [&](const std::string& name) { return resolve(name, site).has_value(); };
    if (names.contains("") || (names.size() > 1 && std::ranges::any_of(names, is_users)))
      fail_unknown_header(line);
    if (follow(line, *names.begin(), line.operands, site)) return;
    sources_.all_lines[index].system_header = *names.begin();
    sources_.all_lines[index].is_conditional = line.is_conditional || names.size() > 1;
  }

  // An empty name stands for one that cannot be told. A macro may hand the name on to another.
  void add_names_of_call(Tokens call, int depth, std::set<std::string>& names) const {
    constexpr int deepest = 4;
    const auto [first, last] = bodies_.equal_range(token_at(call, 0).text);
    if (first == last || depth == deepest || !token_at(call, 1).is("(")) {
      names.emplace();
      return;
    }
    for (auto entry = first; entry != last && !names.contains(""); ++entry) {
      const std::string text = expanded_call(entry->second, call.subspan(1));
      const std::vector<Token> tokens = tokenize(text);
      if (text.size() > 2 && header_name(tokens).size() == tokens.size()) {
        names.insert(text);
      } else {
        add_names_of_call(tokens, depth + 1, names);
      }
    }
  }

  [[noreturn]] static void fail_unknown_header(const SourceLine& line) {
    line.file->fail(line.operands.front(),
                    "cannot tell which file " + quote(as_written(line.operands)) + " names",
                    "name the file, or a macro that a #define above sets to a plain \"file\"");
  }

  // `__has_include("x")` must ask about the name that the header will have.
  void follow_probes(const SourceLine& line, const Site& site) {
    for (std::size_t index = 0; index + 2 < line.operands.size(); ++index) {
      if (!line.operands[index].is("__has_include")) continue;
      const Tokens name = header_name(line.operands.subspan(index + 2));
      if (!name.empty()) follow(line, as_written(name), name, {site.folder, site.depth, true});
    }
  }

  // Every header that the macro of an `#include MACRO` has been defined as.
  [[nodiscard]] std::vector<Tokens> names_of_macro(const SourceLine& line) const {
    std::vector<Tokens> names;
    const auto [first, last] = bodies_.equal_range(line.operands.front().text);
    for (auto entry = first; entry != last; ++entry) names.push_back(header_name(entry->second));
    if (names.empty() || std::ranges::any_of(names, &Tokens::empty)) fail_unknown_header(line);
    return names;
  }

  [[nodiscard]] std::optional<fs::path> resolve(const std::string& name, const Site& site) const {
    std::vector<fs::path> folders = include_folders_;
    if (name.starts_with('"')) folders.insert(folders.begin(), {site.folder, home_});
    const fs::path relative = name.substr(1, name.size() - 2);
    if (relative.is_absolute()) folders = {relative.root_path()};
    for (const fs::path& folder : folders) {
      if (store_.has(folder / relative) && !is_compilers(store_, folder, relative))
        return folder / relative;
    }
    return std::nullopt;
  }

  // Returns whether the header is one of the user's. `spelling` is what gets its new name.
  bool follow(const SourceLine& line, const std::string& name, Tokens spelling, const Site& site) {
    const auto path = resolve(name, site);
    if (!path) return false;
    const auto [entry, is_new] = indices_.emplace(file_name(*path), sources_.files.size());
    sources_.rewrites[spelling.data()] = {spelling.size(), '"' + flat_name(entry->second) + '"'};
    sources_.inclusions.emplace(entry->second, sources_.all_lines.size() - 1);
    if (!is_new) return true;
    const Position where = line.file->position(line.operands.front());
    const LexedFile& file = add_file({entry->first, store_.read_header(*path, where)});
    check_limits(where, site);
    walk(split_lines(file, true), {path->parent_path(), site.depth + 1, site.is_conditional});
    return true;
  }

  void check_limits(const Position& where, const Site& site) const {
    const auto check = [&](bool holds, std::size_t limit, std::string_view what) {
      if (holds) return;
      throw InputError(where, fmt::format("the includes exceed the limit of {} {}", limit, what),
                       "include only what the kernel needs");
    };
    check(indices_.size() <= limits::headers, limits::headers, "files");
    check(site.depth < limits::include_depth, limits::include_depth, "levels");
    check(bytes_ <= limits::source_bytes, limits::source_bytes >> 20, "MiB");
  }

  Sources& sources_;
  const FileStore& store_;
  fs::path home_;
  std::vector<fs::path> include_folders_;
  std::map<std::string, std::size_t> indices_;
  std::multimap<std::string_view, Tokens> bodies_;
  std::size_t bytes_ = 0;
};

bool opens_host_block(const SourceLine& line) {
  std::vector<Token> words(line.operands.begin(), line.operands.end());
  std::erase_if(words, [](const Token& word) { return word.is_any({"defined", "(", ")"}); });
  return (line.keyword == "if" || line.keyword == "ifdef") && words.size() == 1 &&
         words.front().is(host_macro);
}

// Whether lines [first, last) have a header that others name too. Its lines are listed only once.
bool shares_header(const Sources& sources, std::size_t first, std::size_t last) {
  const auto is_inside = [&](const auto& each) {
    return each.second >= first && each.second < last;
  };
  return std::ranges::any_of(sources.inclusions, [&](const auto& inclusion) {
    if (!is_inside(inclusion)) return false;
    const auto [begin, end] = sources.inclusions.equal_range(inclusion.first);
    return is_inside(*begin) && !std::all_of(begin, end, is_inside);
  });
}

// How many lines the block has, or 0 if device code could need some of them.
std::size_t host_block_length(const Sources& sources, std::size_t first) {
  int depth = 0;
  for (std::size_t at = first; at < sources.all_lines.size(); ++at) {
    const SourceLine& line = sources.all_lines[at];
    if (depth == 1 && line.continues_condition()) return 0;
    depth += int{line.opens_condition()} - int{line.closes_condition()};
    if (depth == 0) return shares_header(sources, first, at) ? 0 : at + 1 - first;
  }
  return 0;
}

void refuse_host_macro(const std::vector<Definition>& definitions) {
  const auto found = std::ranges::find(definitions, host_macro, &Definition::name);
  if (found == definitions.end()) return;
  throw InputError(found->position, fmt::format("only tuner may define {}", host_macro),
                   "remove it; `tuner check` compiles the host functions");
}

void set_host_blocks_apart(Sources& sources) {
  refuse_host_macro(sources.definitions);
  refuse_host_macro(sources.options.definitions);
  for (std::size_t at = 0; at < sources.all_lines.size();) {
    const auto line = sources.all_lines.begin() + at;
    const std::size_t length = opens_host_block(*line) ? host_block_length(sources, at) : 0;
    if (length == 0) {
      sources.lines.push_back(*line);
    } else {
      sources.host_blocks.emplace_back(line, line + length);
    }
    at += std::max<std::size_t>(length, 1);
  }
}

}  // namespace

Sources load_sources(const SourceFile& main, const FileStore& store) {
  Sources sources;
  Loader(sources, store).load(main);
  set_host_blocks_apart(sources);
  return sources;
}

std::string flat_name(std::size_t index) { return fmt::format("tuner_header_{}.h", index); }

Cursor directive_cursor(const SourceLine& line) {
  Tokens tokens = line.operands;
  while (!tokens.empty() && tokens.back().is(";")) tokens = tokens.first(tokens.size() - 1);
  return {*line.file, tokens};
}

}  // namespace tuner
