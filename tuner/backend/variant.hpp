#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/backend/compiler.hpp"
#include "tuner/planning/probed_type.hpp"

namespace tuner {

// The code of one configuration, or the reason why it has none.
struct Variant {
  enum class State { compiling, ok, failed };

  State state = State::compiling;
  std::string errors;
  std::optional<double> exceeded_limit_s;
  bool killed = false;

  std::shared_ptr<const std::string> image;  // Perhaps shared with other variants.
  std::string ptx;                           // If it was compiled alone.
  Interface interface;
  bool compiled_alone = true;  // From the template's source just as it is.
};

}  // namespace tuner
