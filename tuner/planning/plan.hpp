#pragma once

#include <string>
#include <vector>

#include <span>
#include "tuner/language/template.hpp"
#include "tuner/launch/execute.hpp"
#include "tuner/launch/owned.hpp"
#include "tuner/planning/device_info.hpp"
#include "tuner/planning/interface.hpp"

namespace tuner {

using launch::Schedule;

// One run of a variant: its schedule, worked out at some sizes and given its values.
struct Plan : launch::OwnedPlan {
  using Launch = launch::Launch;
  struct Scratch {
    std::size_t buffer = 0;
    std::size_t bytes = 0;
    bool is_filled = false;
  };
  struct Symbol {
    std::size_t buffer = 0;
    std::string name;
  };

  Schedule schedule;
  std::vector<std::string> values;  // The bytes of each `value`; none for one that is built.
  bool is_host = false;             // Its kernels are the entries of host_calls.hpp.

  // Those that a launch is given.
  [[nodiscard]] std::vector<Scratch> scratch() const;
  [[nodiscard]] std::vector<Symbol> symbols() const;
};

// The parameters of a plan's launches. It refers to the plan.
class Parameters {
 public:
  explicit Parameters(const Plan& plan);

  // `addresses` has one for each of the template's buffers.
  launch::Fault bind(std::span<const launch::Address> addresses);
  [[nodiscard]] const launch::Bindings& bindings() const { return bindings_; }

 private:
  const Plan& plan_;
  std::vector<launch::Address> addresses_;
  std::vector<const void*> values_;
  std::vector<void*> pointers_;
  std::vector<std::uint64_t> words_;
  std::string built_;
  launch::Bindings bindings_{};
};

// Where a compiler puts the parts of a `value`.
struct ValueLayout {
  struct Part {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    Scalar scalar = Scalar::i64;  // Of an EXPR.
  };

  std::vector<std::uint8_t> bytes;  // With its constant members. Empty if it cannot be built.
  std::vector<Part> parts;
};
using ValueLayouts = std::vector<ValueLayout>;  // For each `value`.

// The first value that a caller could leave out by the look of its code, but that has no layout.
const Value* unbuilt_value(const Template& kt, const ValueLayouts& layouts);

// The C++ constants of a problem, which only the oracle can work out.
struct Constants {
  struct Fill {
    std::string bytes;
    ProbedType type;
  };

  std::vector<std::string> values;  // The bytes of each `value`.
  std::vector<Fill> fills;          // For each buffer; used for scratch ones.
  ValueLayouts layouts;
};

// Launches of a kernel that takes no arguments.
Plan plan_of_launches(const std::string& symbol, const std::vector<Geometry>& geometries);

// Equal for plans that run the same code in the same way. It is stored, so the encoding is frozen.
std::string digest_of(const Plan& plan, const Interface& interface);

}  // namespace tuner
