#pragma once

#include <string>

#include "tuner/import/recordings/recording.hpp"

namespace tuner::formats {

// KTT's results in XML. Throws InputError.
Recording parse_xml_recording(std::string text, const std::string& file);

}  // namespace tuner::formats
