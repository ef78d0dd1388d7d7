#pragma once

#include <string>

#include "tuner/tune/measurement_log.hpp"

namespace tuner {

// What speaks against the default configuration, where it is the reference.
struct ReferenceDoubt {
  std::string text;       // Empty if nothing does.
  bool is_grave = false;  // Then nothing can be verified against it.
};

ReferenceDoubt doubt_reference(const Job& job, const MeasurementLog& measurements);

}  // namespace tuner
