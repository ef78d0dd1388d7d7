#include "tuner/language/source/code.hpp"

#include <fmt/core.h>

#include <array>
#include <set>
#include <unordered_set>
#include <utility>

#include "tuner/language/instance.hpp"
#include "tuner/language/source/nvcc_macros.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

bool is_pragma_once(const SourceLine& line) {
  return line.keyword == "pragma" && token_at(line.operands, 0).is("once");
}

// Copies a file's text from start to end, but for the tokens that it is told to replace.
class Copier {
 public:
  explicit Copier(const LexedFile& file) : file_(file), copy_(line_mark({file.name()})) {}

  // The lines after them keep their numbers.
  void replace(Tokens tokens, std::string_view text, std::string_view line_end) {
    copy_.append(file_.text(), offset_, tokens.front().begin - offset_).append(text);
    for (int line = tokens.front().line; line < last_line(tokens); ++line) copy_ += line_end;
    offset_ = tokens.back().end;
  }

  // Returns the copy up to `tokens`, and starts another after them.
  std::string cut(Tokens tokens) {
    replace(tokens, "\n", "");
    return std::exchange(copy_, line_mark({file_.name(), last_line(tokens)}));
  }

  // A last line that ends in `\` uses up one of the newlines.
  std::string finish() { return copy_.append(file_.text(), offset_).append("\n\n"); }

 private:
  [[nodiscard]] int last_line(Tokens tokens) const {
    const auto start = file_.text().begin();
    const Token& last = tokens.back();
    return last.line + static_cast<int>(std::count(start + last.begin, start + last.end, '\n'));
  }

  const LexedFile& file_;
  std::string copy_;
  std::size_t offset_ = 0;
};

// As to a compiler, two paths to the same text under the same name are one file.
std::string once_guard(const Sources& sources, std::size_t index) {
  const auto is_same = [&](const SourceFile& other) {
    const SourceFile& file = sources.originals[index];
    return other.text == file.text && std::filesystem::path(other.name).filename() ==
                                          std::filesystem::path(file.name).filename();
  };
  const auto first = std::ranges::find_if(sources.originals, is_same);
  return fmt::format("TUNER_ONCE_{}", first - sources.originals.begin());
}

void rewrite_directive(const Sources& sources, const NvccMacros& macros, const SourceLine& line,
                       Copier& copier) {
  for (std::size_t index = 0; index < line.operands.size(); ++index) {
    const std::string name = macros.new_name(line.operands[index].text);
    if (!name.empty() && line.keyword != "include")
      copier.replace(line.operands.subspan(index, 1), name, "\\\n");
    const auto found = sources.rewrites.find(&line.operands[index]);
    if (found == sources.rewrites.end()) continue;
    copier.replace(line.operands.subspan(index, found->second.token_count), found->second.text,
                   "\\\n");
  }
}

void copy_text(const Sources& sources, const NvccMacros& macros, Code& code) {
  std::map<const LexedFile*, Copier> copiers;
  for (const LexedFile& file : sources.files) copiers.emplace(&file, file);
  for (const LexedFile& file : sources.forced) copiers.emplace(&file, file);
  std::set<const LexedFile*> included_once;
  std::array<std::size_t, 2> counts{};
  for (const SourceLine& line : sources.all_lines) {
    Copier& copier = copiers.at(line.file);
    if (line.declares_macro()) {
      const bool fixed = line.operands.front().is("fixed");
      code.pieces.push_back(copier.cut(line.tokens));
      code.macros.push_back({fixed, counts[fixed ? 1 : 0]++});
    } else if (line.is_tuner() || is_pragma_once(line)) {
      copier.replace(line.tokens, "", "\n");
    } else if (!line.keyword.empty()) {
      rewrite_directive(sources, macros, line, copier);
    }
    if (is_pragma_once(line)) included_once.insert(line.file);
  }
  code.pieces.push_back(copiers.at(&sources.files.front()).finish());
  std::string opening = macros.definitions();
  for (const LexedFile& file : sources.forced) opening += copiers.at(&file).finish();
  code.pieces.front().insert(0, opening);
  for (std::size_t index = 1; index < sources.files.size(); ++index) {
    std::string text = copiers.at(&sources.files[index]).finish();
    if (included_once.contains(&sources.files[index])) {
      const std::string& guard = code.defined_macros.emplace_back(once_guard(sources, index));
      text = fmt::format("#ifndef {0}\n#define {0}\n{1}#endif\n", guard, text);
    }
    code.headers.push_back({flat_name(index), std::move(text)});
  }
}

void add_directive(const Sources& sources, const SourceLine& line, Hasher& digest) {
  for (std::size_t index = 0; index < line.tokens.size(); ++index) {
    const auto rewrite = sources.rewrites.find(&line.tokens[index]);
    if (rewrite == sources.rewrites.end()) {
      digest.add(line.tokens[index].text);
    } else {
      digest.add(rewrite->second.text);
      index += rewrite->second.token_count - 1;
    }
  }
  // The space in `#define F (x)` has a meaning, and so has the end of a preprocessor line.
  const Token& after_name = token_at(line.operands, 1);
  const bool takes_arguments = line.keyword == "define" && after_name.is("(") && !after_name.spaced;
  digest.add(takes_arguments ? "\n(" : "\n");
}

std::string digest_of(const Sources& sources, std::span<const SourceLine> lines) {
  Hasher digest;
  const LexedFile* file = &sources.files.front();
  for (const SourceLine& line : lines) {
    if (line.is_tuner() && !line.declares_macro()) continue;
    if (std::exchange(file, line.file) != line.file) digest.add("\n\n");
    if (line.declares_macro()) {
      digest.add("\n#").add(line.operands[0].text).add(token_at(line.operands, 1).text);
    } else if (!line.keyword.empty()) {
      add_directive(sources, line, digest);
    } else {
      for (const Token& token : line.tokens) digest.add(token.text);
    }
  }
  return digest.hex();
}

std::vector<std::string> identifiers_of(const Sources& sources) {
  std::unordered_set<std::string_view> identifiers;
  for (const SourceLine& line : sources.lines) {
    if (line.is_tuner() || !line.system_header.empty()) continue;
    for (const Token& token : line.keyword.empty() ? line.tokens : line.operands) {
      if (token.is_identifier()) identifiers.insert(token.text);
    }
  }
  return {identifiers.begin(), identifiers.end()};
}

void sort_distinct(std::vector<std::string>& names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

}  // namespace

Code assemble_code(const Sources& sources) {
  Code code;
  const NvccMacros macros(sources);
  copy_text(sources, macros, code);
  std::set<std::string_view> included;
  for (const SourceLine& line : sources.lines) {
    if (!line.system_header.empty() && included.insert(line.system_header).second) {
      code.system_includes.push_back(line.system_header);
    }
  }
  for (const Definition& macro : sources.definitions) code.defined_macros.push_back(macro.name);
  sort_distinct(code.defined_macros);
  code.identifiers = identifiers_of(sources);
  sort_distinct(code.identifiers);
  code.digest = digest_of(sources, sources.lines);
  if (const std::string name = macros.new_name(NvccMacros::of_rdc); !name.empty())
    code.digest = Hasher().add(code.digest).add(name).hex();
  for (const std::vector<SourceLine>& block : sources.host_blocks) {
    code.host_digest += digest_of(sources, block);
    for (const SourceLine& line : std::span(block).subspan(1)) {
      if (line.keyword != "include" && !is_pragma_once(line)) break;
      if (!line.system_header.empty()) code.host_includes.push_back(line.system_header);
    }
  }
  return code;
}

}  // namespace tuner
