#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tuner/tune/evaluator.hpp"

namespace tuner {

// The ways in which the tuned problem's sizes can change, within the `require`s of some
// configurations. An axis is one size, or all those that can only change together.
class SizeAxes {
 public:
  // Where to move an axis. It is rounded only as far as the `require`s demand.
  struct Target {
    enum class Rounding { up, up_to_odd, down_to_odd };

    std::int64_t value = 1;
    Rounding rounding = Rounding::up;
    std::int64_t limit = 0;  // The most that it may become.
  };
  using Targets = std::vector<std::optional<Target>>;  // For each axis.

  SizeAxes(const Job& job, std::vector<Configuration> configurations);

  [[nodiscard]] std::size_t count() const { return axes_.size(); }
  [[nodiscard]] std::int64_t value_of(std::size_t axis, const Problem& problem) const;
  [[nodiscard]] std::int64_t tuned(std::size_t axis) const { return value_of(axis, job_.problem); }
  // The index of its first size.
  [[nodiscard]] std::size_t size_of(std::size_t axis) const { return axes_[axis].front().size; }
  [[nodiscard]] double volume_of(const Problem& problem) const;

  // An axis that cannot reach its target stays as it is.
  [[nodiscard]] Problem moved(Problem problem, const Targets& targets) const;
  // Whatever the `require`s say. Empty if the template's arithmetic fails there.
  [[nodiscard]] std::optional<Problem> with(const Problem& problem, std::size_t axis,
                                            std::int64_t value) const;

 private:
  struct Part {
    std::size_t size;
    std::int64_t factor;
  };

  [[nodiscard]] std::optional<Problem> nearest(const Problem& problem, std::size_t axis,
                                               const Target& target) const;

  Job job_;
  std::vector<Configuration> configurations_;
  std::vector<std::size_t> free_sizes_;
  std::vector<std::vector<Part>> axes_;
};

}  // namespace tuner
