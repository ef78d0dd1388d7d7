#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tuner/compile/compiler.hpp"
#include "tuner/compile/probed_type.hpp"

namespace tuner {

// What a compiler found out about one instance of a template: enough to plan its launches.
struct Interface {
  struct Kernel {
    CompiledKernel compiled;
    std::vector<ProbedType> parameters;
  };
  struct Symbol {
    std::string name;
    ProbedType type;
  };

  std::vector<Kernel> kernels;      // For each launch.
  std::vector<Symbol> symbols;      // For each `constant` buffer.
  std::vector<ProbedType> buffers;  // The element type of each.
  std::vector<ProbedType> values;
  std::vector<ProbedType> sized_types;
};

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
