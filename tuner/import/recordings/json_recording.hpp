#pragma once

#include <string>

#include "tuner/import/recordings/recording.hpp"

namespace tuner::formats {

// A cache file of Kernel Tuner, or T4 results. Of a file that is cut short, the finished entries.
// `file` names the text in the InputError that it throws.
Recording parse_json_recording(std::string text, const std::string& file);

}  // namespace tuner::formats
