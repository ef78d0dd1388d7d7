#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include <functional>
#include "tuner/language/problems.hpp"
#include "tuner/planning/region.hpp"

namespace tuner {

struct Shape {
  Problem problem;
  double weight = 1;
};

// The problems that the `size` lines give for one set of `fixed` values, and that some
// configuration suits. There may be far too many to list.
class ShapeSet {
 public:
  using Test = std::function<bool(const Problem&)>;

  // `scope` has the device, sizeof, and a problem with the `fixed` values. Throws InputError if no
  // shape is found.
  ShapeSet(const Template& kt, const Overrides& overrides, const Scope& scope);

  // Before `require`.
  [[nodiscard]] double count() const;
  [[nodiscard]] bool has_ranges() const;
  // Whether there are no ranges, and few enough to go through.
  [[nodiscard]] bool is_listed() const;
  [[nodiscard]] std::vector<Shape> all() const;
  // Up to `count` distinct ones. A range is drawn from evenly in its logarithm, with round, odd and
  // nearly round values alike; a list, partly by weight.
  [[nodiscard]] std::vector<Shape> draw(std::size_t count, std::mt19937_64& random) const;
  // The least and the largest that could be found.
  [[nodiscard]] std::vector<Problem> ends() const;
  // Those that no other exceeds in every size, if the shapes are listed.
  [[nodiscard]] std::vector<Problem> largest_in(const Region& region) const;
  // With another value for one size, and those that follow from it. It need not be in the set.
  // Empty if the template's arithmetic fails there.
  [[nodiscard]] std::optional<Problem> moved(const Problem& from, std::size_t axis,
                                             std::int64_t value) const;
  // What the size must be a multiple of, as far as its neighbours show.
  [[nodiscard]] std::int64_t step_at(const Problem& problem, std::size_t size,
                                     const Test& accepts) const;
  [[nodiscard]] bool ranges_hold(const Problem& problem) const;
  [[nodiscard]] bool suits(const Problem& problem) const;

  // A size that follows from others has no bounds.
  [[nodiscard]] const Region& bounds() const { return bounds_; }
  // The sizes that vary by themselves.
  [[nodiscard]] const std::vector<std::size_t>& axes() const { return axes_; }
  // Those that may matter to a kernel, the least first.
  [[nodiscard]] const std::vector<std::int64_t>& multiples() const { return multiples_; }
  [[nodiscard]] std::string digest() const;

 private:
  // What a line gives: one of its rows, or a value of a range.
  struct Entry {
    std::size_t row = 0;
    std::optional<std::int64_t> value;
  };

  void find_bounds();
  void find_multiples(const Overrides& overrides);
  void find_steps();
  [[nodiscard]] std::optional<Shape> shape_of(std::span<const Entry> entries) const;
  [[nodiscard]] Entry draw_entry(std::size_t line, std::mt19937_64& random) const;

  const Template& kt_;
  Scope scope_;
  std::vector<SizeLine> lines_;
  std::vector<std::vector<double>>
      chances_;  // For each line: summed over its rows, then its ranges.
  Region bounds_;
  std::vector<std::size_t> axes_;
  std::vector<std::int64_t> multiples_;
  std::vector<std::int64_t> steps_;    // What a step and the `require`s ask of each size.
  mutable std::vector<Shape> listed_;  // Once they are needed.
};

// The product of the sizes that vary.
double volume_of(const ShapeSet& shapes, const Problem& problem);

}  // namespace tuner
