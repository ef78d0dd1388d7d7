#pragma once

#include "tuner/language/syntax/lexed_file.hpp"

namespace tuner {

// Fails where a `#pragma tuner`, or the rest of one, is lost to the line above it: by a `\` at that
// line's end, or by a comment that lacks its `*/`. Commenting a directive out is fine.
void reject_swallowed_directives(const LexedFile& file);

}  // namespace tuner
