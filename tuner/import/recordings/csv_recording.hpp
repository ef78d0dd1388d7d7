#pragma once

#include <string>
#include <string_view>

#include "tuner/import/recordings/recording.hpp"

namespace tuner::formats {

// A header of param names and `time_ms`, then a row for each configuration. `file` names the text
// in the InputError that it throws.
Recording parse_csv_recording(std::string_view text, const std::string& file);

}  // namespace tuner::formats
