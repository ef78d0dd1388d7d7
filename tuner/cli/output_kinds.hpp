#pragma once

// The kinds of output, and how each looks if it has no checksum: as earlier releases wrote it, or
// on a file system with no attributes. `text` is what is about to be written.

#include <string>

#include "tuner/cli/output_file.hpp"

namespace tuner::cli {

OutputKind defines_kind(const std::string& text);
OutputKind exported_json_kind();
OutputKind report_kind(std::string_view format, const std::string& text);

}  // namespace tuner::cli
