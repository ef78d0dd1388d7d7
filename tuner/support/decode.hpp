#pragma once

#include <string>

namespace tuner {

// The text of a file in UTF-8, without its byte order mark. A mark of UTF-16 has it converted; all
// other bytes stay as they are.
std::string decode_text(std::string bytes);

}  // namespace tuner
