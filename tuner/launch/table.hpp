#pragma once

// The rule by which a row is chosen for some sizes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "tuner/launch/lists.hpp"
#include "tuner/launch/plan.hpp"

namespace tuner::launch {

// The values of one size in a region of a rule.
struct SizeBounds {
  std::int64_t least = 0;
  std::int64_t most = (std::numeric_limits<std::int64_t>::max)();
  std::int64_t multiple = 1;
  std::array<std::int64_t, 4> not_multiples{};  // Up to the first 0.

  [[nodiscard]] constexpr bool divides_well(std::int64_t size) const {
    for (std::size_t at = 0; at != not_multiples.size() && not_multiples[at] != 0; ++at) {
      if (size % not_multiples[at] == 0) return false;
    }
    return multiple == 1 || size % multiple == 0;
  }
  [[nodiscard]] constexpr bool holds(std::int64_t size) const {
    return within(size, least, most) && divides_well(size);
  }
};

// The greater of two sizes over the lesser.
constexpr double size_ratio(std::int64_t one, std::int64_t other) {
  const double a = one > 0 ? static_cast<double>(one) : 0.5;
  const double b = other > 0 ? static_cast<double>(other) : 0.5;
  return (a > b ? a : b) / (a > b ? b : a);
}

// The product of the ratios, which orders as the sum of |log ratio| does.
template <class Sizes, class OtherSizes>
constexpr double size_distance(const Sizes& one, const OtherSizes& other) {
  double product = 1;
  for (std::size_t at = 0; at != one.size(); ++at) product *= size_ratio(one[at], other[at]);
  return product;
}

// A verdict, or the default that was checked along with it, and the sizes that it serves.
template <class Storage>
struct BasicRow {
  using Sizes = typename Storage::template List<std::int64_t>;

  Sizes sizes;  // Where it was tuned.
  bool is_default = false;
  bool any_size = false;
  // The least sizes that it was checked at, then each of the largest. Empty if there is no limit.
  Sizes range;
  BasicSchedule<Storage> schedule;
  // Of a rule's variant: the bounds of each size, for one region after another.
  typename Storage::template List<SizeBounds> regions;

  // Whether it was chosen for those very sizes.
  template <class Asked>
  [[nodiscard]] constexpr bool is_for(const Asked& asked) const {
    for (std::size_t region = 0; region < regions.size(); region += sizes.size()) {
      bool is_inside = true;
      for (std::size_t at = 0; at != sizes.size() && is_inside; ++at)
        is_inside = regions[region + at].holds(asked[at]);
      if (is_inside) return true;
    }
    return regions.size() == 0 && is_at(asked);
  }

  // From the tuned sizes, or from the nearest region.
  template <class Asked>
  [[nodiscard]] constexpr double distance(const Asked& asked) const {
    double shortest = size_distance(sizes, asked);
    for (std::size_t region = 0; region < regions.size(); region += sizes.size()) {
      double product = 1;
      for (std::size_t at = 0; at != sizes.size(); ++at) {
        const SizeBounds& bounds = regions[region + at];
        if (asked[at] < bounds.least) product *= size_ratio(asked[at], bounds.least);
        if (asked[at] > bounds.most) product *= size_ratio(asked[at], bounds.most);
        if (!bounds.divides_well(asked[at])) product *= 2;
      }
      if (region == 0 || product < shortest) shortest = product;
    }
    return shortest;
  }

  template <class Asked>
  [[nodiscard]] constexpr bool is_at(const Asked& asked) const {
    bool is_same = true;
    for (std::size_t at = 0; at != sizes.size(); ++at) is_same = is_same && sizes[at] == asked[at];
    return is_same;
  }

  template <class Asked>
  [[nodiscard]] constexpr bool covers(const Asked& asked) const {
    for (std::size_t corner = sizes.size(); corner < range.size(); corner += sizes.size()) {
      bool is_inside = true;
      for (std::size_t at = 0; at != sizes.size(); ++at)
        is_inside = is_inside && within(asked[at], range[at], range[corner + at]);
      if (is_inside) return true;
    }
    return range.size() == 0 || is_at(asked);
  }
};

// A `Shape` gives the counts of a template's sizes, launch lines, buffers and so on.
template <class Shape>
using Sizes = std::array<std::int64_t, Shape::sizes>;
template <class Shape>
using FixedPlan = BasicPlan<FixedList<Int, Shape::slots>, FixedList<Launch, Shape::lines>,
                            FixedList<std::int64_t, Shape::buffers>>;
using ConstantRow = BasicRow<AsConstants>;

template <class Sizes>
constexpr bool has_zero(const Sizes& sizes) {
  bool found = false;
  for (const std::int64_t size : sizes) found = found || size == 0;
  return found;
}

// An `inout` may be left as it is where a size is 0, or where `if`s rule out every line.
template <class Schedule, class Sizes, class Plan>
constexpr Fault find_unwritten_output(const Schedule& schedule, const Sizes& sizes,
                                      const Plan& plan) {
  for (std::size_t at = 0; at != schedule.buffers.size() && plan.launches.empty(); ++at) {
    const Role role = schedule.buffers[at].role;
    const bool is_due =
        role == Role::out || (role == Role::inout && plan.empty_grid && !has_zero(sizes));
    const Int length = plan[schedule.buffers[at].length];
    if (is_due && !length.ok) return {Fault::Kind::length, at};
    if (is_due && length.value != 0) return {Fault::Kind::unwritten, at};
  }
  return {};
}

// Plans the row's run, if it serves those sizes.
template <class Row, class Sizes, class CountBlocks, class Plan>
constexpr Fault plan_row(const Row& row, const Sizes& sizes, const DeviceFacts& device,
                         const CountBlocks& count_blocks, Plan& plan) {
  for (const std::int64_t size : sizes) {
    if (size < 0) return {Fault::Kind::negative_size};
  }
  if (!row.any_size && !row.is_at(sizes)) return {Fault::Kind::other_size};
  if (const Fault fault = make_plan(row.schedule, sizes, device, count_blocks, plan)) return fault;
  if (const Fault fault = find_unwritten_output(row.schedule, sizes, plan)) return fault;
  // An empty problem for which nothing runs needs no range.
  if (row.covers(sizes) || (plan.launches.empty() && has_zero(sizes))) return {};
  return {Fault::Kind::range};
}

// The nearest of rows [first, last) that `accept` takes, or `last`. Of equally near ones, the
// first.
template <class Distance, class Accept>
constexpr std::size_t nearest(std::size_t first, std::size_t last, Distance distance_of,
                              Accept accept) {
  constexpr double tie = 1 - 1e-13;  // Equal products may differ in their last bits.
  std::size_t found = last;
  double found_distance = 0;
  for (std::size_t at = first; at < last; ++at) {
    const double distance = distance_of(at);
    if ((found == last || distance < found_distance * tie) && accept(at)) {
      found = at;
      found_distance = distance;
    }
  }
  return found;
}

// There are `count` rows: first the `verdicts`, then the defaults. Gives the first verdict for
// those very sizes that `accept` takes, else the nearest, else such a default, else `count`. If one
// is found, it is the last that `accept` was asked about.
template <class Asked, class RowAt, class Accept>
constexpr std::size_t choose(std::size_t verdicts, std::size_t count, const Asked& sizes,
                             RowAt row_at, Accept accept) {
  const auto distance_of = [&](std::size_t at) { return row_at(at).distance(sizes); };
  for (const bool defaults : {false, true}) {
    const std::size_t first = defaults ? verdicts : 0;
    const std::size_t last = defaults ? count : verdicts;
    for (std::size_t at = first; at != last; ++at) {
      if (row_at(at).is_for(sizes) && accept(at)) return at;
    }
    std::size_t found = nearest(first, last, distance_of, [](std::size_t) { return true; });
    if (found == last) continue;
    if (accept(found)) return found;
    found = nearest(first, last, distance_of, accept);
    if (found != last && accept(found)) return found;
  }
  return count;
}

}  // namespace tuner::launch
