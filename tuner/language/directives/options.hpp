#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/source/source_line.hpp"
#include "tuner/language/syntax/cursor.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// What the `options` lines say.
struct CompilerOptions {
  std::vector<Snippet> flags;  // One word each, and no include paths.
  std::vector<std::string> include_folders;
  std::vector<std::string> link_flags;
  std::vector<Definition> definitions;  // Of the -D flags.
};

// Adds the flags of one line.
void parse_options(const Cursor& cursor, CompilerOptions& options);

// `flag` with each `{NAME}` replaced by what `value_of` gives for that name.
std::string fill_placeholders(std::string_view flag,
                              const std::function<std::string(std::string_view)>& value_of);

// The NAME of each `{NAME}`.
std::vector<std::string> placeholders(std::string_view flag);

}  // namespace tuner
