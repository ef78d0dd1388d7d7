#pragma once

#include <vector>

#include "tuner/support/source_file.hpp"

namespace tuner {

// Of Template::files, those that some configuration could read. A header that only `__has_include`
// asks for is left empty. Throws InputError.
std::vector<SourceFile> without_unused_headers(const std::vector<SourceFile>& files);

}  // namespace tuner
