#pragma once

#include "tuner/planning/lower.hpp"

namespace tuner {

// A launch that the device would refuse. Other InputErrors are mistakes in the template.
class Unlaunchable : public InputError {
 public:
  using InputError::InputError;
};

// Plans the launches of one instance, and puts the executor's faults into words, at their place in
// the template. It throws InputError.
class Planner {
 public:
  // Without `constants`, the arguments are checked as far as their types go.
  Planner(const Instance& instance, const Interface& interface, const DeviceInfo& device,
          const Constants* constants = nullptr);
  explicit Planner(const Lowering& lowering) : lowering_(lowering) {}

  enum class EmptyGrid { refuse, skip };
  [[nodiscard]] Plan plan(EmptyGrid empty_grid) const;
  // For `reference` or `baseline` lines. If they launch kernels, the interface is of those.
  [[nodiscard]] Plan plan_lines(const std::vector<Launch>& lines) const;

  // Evaluates what does not use resident_blocks.
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] std::int64_t length_of(const Buffer& buffer) const;
  [[nodiscard]] std::int64_t bytes_of(const Buffer& buffer) const;

  // For a fault of make_plan() other than a `require` that does not hold.
  [[noreturn]] void refuse(launch::Fault fault, const Schedule& schedule) const;

 private:
  [[nodiscard]] Scope full_scope() const;
  [[nodiscard]] Geometry block_of(std::size_t line) const;
  [[nodiscard]] std::int64_t bytes_of(const Buffer& buffer, const Scope& scope) const;
  void refuse_line(std::size_t line) const;

  Lowering lowering_;
  const Constants* constants_ = nullptr;
  Scope scope_ = lowering_.scope();
};

}  // namespace tuner
