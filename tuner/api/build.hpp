#pragma once

#include <string>
#include <vector>

#include "tuner/backend/variant.hpp"
#include "tuner/language/literal.hpp"
#include "tuner/planning/planner.hpp"

namespace tuner {

// One configuration of a template, compiled for one kind of device.
struct Build {
  Configuration configuration;
  Interface interface;
  std::string image;          // Machine code or PTX. Empty if it has yet to be compiled.
  std::size_t alignment = 0;  // That the caller's buffers need.
  std::vector<Constants::Fill> fills;
  ValueLayouts layouts;

  // What no verdict has recorded is worked out on the device: `kernel` sets `variables`, one for
  // each buffer that has_computed_fill(), then one for each value that needs_probe().
  struct FillCode {
    std::string kernel;
    std::vector<std::string> variables;
  };
  FillCode fill_code;
};

}  // namespace tuner
