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
  std::vector<Snippet> forced_includes;
  std::vector<std::string> targets;  // Of -arch and its kin: "sm_90a".
  bool has_portable_target = false;  // PTX that any later GPU can run.
  bool forwards_unknown = false;
  bool has_rdc = false;  // Only the macro for it is defined, since there is one translation unit.

  // The only targets allowed, if the flags ask for features of one architecture. Else, none.
  [[nodiscard]] std::vector<std::string> required_targets() const;
};

// Adds the flags of one line.
void parse_options(const Cursor& cursor, CompilerOptions& options);

// Whether it is a -D or a -U of a name, such as N or size, that any header could use for its own.
// The source then holds that definition, so that the headers before it are spared.
bool defines_common_name(std::string_view flag);

// The #define or #undef line for a -D or a -U.
std::string directive_for_flag(std::string_view flag);

// `flag` with each `{NAME}` replaced by what `value_of` gives for that name.
std::string fill_placeholders(std::string_view flag,
                              const std::function<std::string(std::string_view)>& value_of);

// The NAME of each `{NAME}`.
std::vector<std::string> placeholders(std::string_view flag);

}  // namespace tuner
