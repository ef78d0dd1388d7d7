#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tuner/support/text.hpp"

namespace tuner::formats {

// How many milliseconds a unit such as "us" or "Microseconds" is.
inline std::optional<double> milliseconds_named(std::string_view unit) {
  const std::string name = lowercase(trim(unit));
  if (name == "ns" || name.starts_with("nanosec") || name.starts_with("nsec")) return 1e-6;
  if (name == "us" || name == "µs" || name == "μs" || name.starts_with("microsec") ||
      name.starts_with("usec"))
    return 1e-3;
  // Many files say "miliseconds".
  if (name == "ms" || name.starts_with("millisec") || name.starts_with("milisec") ||
      name.starts_with("msec"))
    return 1;
  if (name == "s" || name.starts_with("sec")) return 1e3;
  return std::nullopt;
}

}  // namespace tuner::formats
