#include "tuner/language/source/outside_headers.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "tuner/language/limits.hpp"
#include "tuner/language/source/header_names.hpp"
#include "tuner/language/source/include_paths.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

std::string with_lines_joined(std::string text) {
  return replace_all(replace_all(std::move(text), "\\\r\n", ""), "\\\n", "");
}

// The compiler cannot read it either if this fails.
std::string contents_of(const fs::path& file) {
  try {
    return read_file(file, limits::data_bytes);
  } catch (const InputError&) {
    return {};
  }
}

std::string unquoted(std::string_view name) { return std::string(name.substr(1, name.size() - 2)); }

// As in OutsideHeaders::bodies_, from what follows the macro's name.
std::string body_of(Tokens rest) {
  const Tokens name = header_name(rest);
  if (!name.empty()) return as_written(name);
  return rest.size() == 1 && rest[0].is_identifier() ? std::string(rest[0].text) : "";
}

bool looks_like_source(const fs::path& file) {
  constexpr std::array endings = {".h",   ".hh",  ".hpp", ".hxx", ".cuh", ".cu",
                                  ".inc", ".inl", ".ipp", ".tpp", ".def"};
  return std::ranges::count(endings, file.extension().string()) != 0;
}

}  // namespace

OutsideHeaders::OutsideHeaders(const Template& kt) {
  const auto add_text = [&](const std::string& text) {
    const std::string joined = with_lines_joined(text);
    scan(tokenize(joined), {});
  };
  for (const Snippet& flag : kt.options) {
    const std::size_t equals = flag.text.find('=');
    if (!flag.text.starts_with("-D") || equals == std::string::npos) continue;
    add_text("#define " + flag.text.substr(2, equals - 2) + " " + flag.text.substr(equals + 1));
  }
  for (const std::string& piece : kt.code.pieces) add_text(piece);
  for (const SourceFile& header : kt.code.headers) add_text(header.text);
  while (expand_macros()) continue;
  std::erase_if(requests_, [&](const Request& each) {
    return std::ranges::count(kt.code.headers, each.name, &SourceFile::name) != 0;
  });
}

std::vector<std::string> OutsideHeaders::names() const {
  std::vector<std::string> names;
  names.reserve(requests_.size());
  for (const Request& each : requests_) names.push_back(each.name);
  return names;
}

std::string OutsideHeaders::digest(const std::vector<fs::path>& folders) && {
  const FileStore disk;
  std::set<std::string> searched;
  const auto look_in = [&](const fs::path& folder, const std::string& name) {
    if (disk.has(folder / name) && !(is_cudas(name) && disk.is_toolkit(folder)))
      read(folder / name);
  };
  for (std::size_t next = 0; next < requests_.size() || expand_macros();) {
    if (next == requests_.size()) continue;
    const Request wanted = requests_[next++];  // Reading adds to the list.
    if (!wanted.beside.empty()) look_in(wanted.beside, wanted.name);
    if (is_standard_header(wanted.name) || !searched.insert(wanted.name).second) continue;
    if (wanted.name.starts_with('/')) look_in("/", wanted.name);
    for (const fs::path& folder : folders) look_in(folder, wanted.name);
  }
  for (const fs::path& folder : unclear_folders_) read_tree(folder);
  return files_.empty() ? "" : hasher_.hex();
}

void OutsideHeaders::scan(Tokens tokens, const fs::path& folder) {
  while (!tokens.empty()) {
    const auto end = std::ranges::find_if(tokens.subspan(1), &Token::starts_line);
    Tokens line = tokens.first(end - tokens.begin());
    tokens = tokens.subspan(line.size());
    // `%:` is another spelling of `#`.
    if (line[0].is("%") && token_at(line, 1).is(":")) {
      line = line.subspan(1);
    } else if (!line[0].is("#")) {
      continue;
    }
    if (line.size() < 3) continue;
    if (line[1].is_any({"include", "include_next", "import", "embed"}))
      request(line.subspan(2), folder);
    if (line[1].is("define")) bodies_[std::string(line[2].text)].insert(body_of(line.subspan(3)));
    for (std::size_t at = 2; at + 2 < line.size(); ++at) {
      if (line[at].is_any({"__has_include", "__has_include_next"}) && line[at + 1].is("("))
        request(line.subspan(at + 2), folder);
    }
  }
}

void OutsideHeaders::request(Tokens operand, const fs::path& folder) {
  const Tokens name = header_name(operand);
  if (name.empty()) {
    computed_.push_back({std::string(operand[0].text), folder});
  } else {
    requests_.push_back({unquoted(as_written(name)), name.size() == 1 ? folder : fs::path()});
  }
}

// A macro may get its definition from a header that is read later. Returns whether any was new.
bool OutsideHeaders::expand_macros() {
  const std::size_t known = expanded_.size();
  for (std::size_t next = 0; next < computed_.size(); ++next) {
    const Request macro = computed_[next];
    for (const std::string& body : bodies_[macro.name]) {
      if (!expanded_.emplace(body, macro.beside).second) continue;
      if (body.starts_with('"') || body.starts_with('<')) {
        requests_.push_back({unquoted(body), macro.beside});
      } else if (!body.empty()) {
        computed_.push_back({body, macro.beside});
      } else if (!macro.beside.empty()) {
        unclear_folders_.insert(macro.beside);
      }
    }
  }
  return expanded_.size() != known;
}

void OutsideHeaders::read(const fs::path& file) {
  std::error_code ignored;
  if (!files_.insert(fs::canonical(file, ignored)).second) return;
  const std::string text = with_lines_joined(contents_of(file));
  const std::vector<Token> tokens = tokenize(text);
  // Line ends and spaces have a meaning in preprocessor lines alone.
  Hasher digest;
  bool in_directive = false;
  for (const Token& token : tokens) {
    if (token.starts_line && std::exchange(in_directive, token.is("#"))) digest.add("\n");
    if (in_directive && token.is("(") && token.spaced) digest.add(" ");
    digest.add(token.text);
  }
  hasher_.add(file.filename().string()).add(digest.hex());
  scan(tokens, file.parent_path());
}

// A name that is put together by macros is taken to be that of any header in or below the folder.
void OutsideHeaders::read_tree(const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code failure;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         failure);
  for (; !failure && entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    if (looks_like_source(entry->path()) && FileStore().has(entry->path()))
      files.insert(entry->path());
  }
  for (const fs::path& file : files) {
    if (files_.insert(fs::canonical(file, failure)).second)
      hasher_.add(file.filename().string()).add(Hasher().add(contents_of(file)).hex());
  }
}

std::string digest_of_named_headers(const Template& kt) {
  IncludePaths paths;
  for (const Snippet& flag : kt.options) {
    if (!flag.text.starts_with("-D")) paths.add_flags(flag.text);
  }
  OutsideHeaders headers(kt);
  for (const std::string& name : paths.forced) headers.add(name);
  // What the environment forces on one compiler is part of that compiler, and not of the key.
  paths.add_host_variables();
  paths.add_nvcc_variables();
  paths.add_nvrtc_variables();
  return std::move(headers).digest(paths.folders);
}

}  // namespace tuner
