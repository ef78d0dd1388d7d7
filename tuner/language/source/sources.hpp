#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "tuner/language/directives/options.hpp"
#include "tuner/language/source/file_store.hpp"
#include "tuner/language/source/source_line.hpp"

namespace tuner {

// A template and every header that it could include, whatever its #ifs decide.
struct Sources {
  // Text that compilers get in place of a run of tokens.
  struct Rewrite {
    std::size_t token_count;
    std::string text;
  };

  std::vector<SourceFile> originals;  // The template comes first.
  std::deque<LexedFile> files;        // In the same order.
  std::deque<LexedFile> forced;       // An #include line for each -include. They come first.
  // The lines of a header follow the first #include of it.
  std::vector<SourceLine> all_lines;
  // The same without the blocks under `#ifdef TUNER_HOST`, and those blocks.
  std::vector<SourceLine> lines;
  std::vector<std::vector<SourceLine>> host_blocks;
  // For each of `files`, those of `all_lines` that name it.
  std::multimap<std::size_t, std::size_t> inclusions;
  std::map<const Token*, Rewrite> rewrites;  // By their first token.
  CompilerOptions options;
  std::vector<Definition> definitions;  // Of the #define lines.
};

Sources load_sources(const SourceFile& main, const FileStore& store);

// The name under which compilers get Sources::files[index].
std::string flat_name(std::size_t index);

// What follows `#pragma tuner`, less any `;` at the end.
Cursor directive_cursor(const SourceLine& line);

}  // namespace tuner
