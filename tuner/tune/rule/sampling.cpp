#include "tuner/tune/rule/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tuner {
namespace {

constexpr std::size_t neighbours = 3;
constexpr std::size_t most_axes_for_all_corners = 3;

// The nearest to `target` along one size, in whole steps from `from`.
Problem farthest(const ShapeSet& shapes, const Problem& from, std::size_t axis, std::int64_t target,
                 std::int64_t step, const ShapeSet::Test& accepts) {
  const std::int64_t start = from.sizes[axis];
  if (target < start) step = -step;
  Problem found = from;
  // Every other step may be a multiple that the region leaves out.
  const auto reaches = [&](std::int64_t steps) {
    for (const std::int64_t each : {steps, std::max<std::int64_t>(steps - 1, 0)}) {
      std::optional<Problem> problem = shapes.moved(from, axis, start + (each * step));
      if (!problem || !accepts(*problem)) continue;
      found = std::move(*problem);
      return true;
    }
    return false;
  };
  std::int64_t high = (target - start) / step;
  if (reaches(high)) return found;
  for (std::int64_t low = 0; high - low > 1;) {
    const std::int64_t middle = std::midpoint(low, high);
    (reaches(middle) ? low : high) = middle;
  }
  return found;
}

}  // namespace

int halvings(std::int64_t size) {
  return std::min(std::countr_zero(static_cast<std::uint64_t>(size)), 4);
}

double shape_distance(const ShapeSet& shapes, const Problem& one, const Problem& other) {
  double squares = 0;
  for (const std::size_t axis : shapes.axes()) {
    const double in_size = std::log2(launch::size_ratio(one.sizes[axis], other.sizes[axis]));
    const double in_roundness = 0.2 * (halvings(one.sizes[axis]) - halvings(other.sizes[axis]));
    squares += (in_size * in_size) + (in_roundness * in_roundness);
  }
  return std::sqrt(squares);
}

std::vector<Shape> most_telling(const ShapeSet& shapes, std::vector<Shape> candidates,
                                const TimeTable& table, const std::vector<Leaf>& leaves,
                                std::size_t count) {
  std::vector<double> gaps;
  std::vector<double> stakes;
  for (const auto& [problem, weight] : candidates) {
    std::vector<std::pair<double, const TimeTable::Row*>> near;
    near.reserve(table.rows.size());
    for (const TimeTable::Row& row : table.rows)
      near.emplace_back(shape_distance(shapes, problem, row.shape.problem), &row);
    std::ranges::sort(near);
    near.resize(std::min(near.size(), neighbours));
    double loss = 0;
    for (const Leaf& leaf : leaves) {
      if (!holds(leaf.region, problem.sizes)) continue;
      for (const auto& [distance, row] : near)
        loss = std::max(loss, (table.time(*row, leaf.column) / table.best_time(*row)) - 1);
    }
    gaps.push_back(near.empty() ? 64 : near.front().first);
    stakes.push_back(std::sqrt(weight) * (0.1 + std::min(loss, 0.4)));
  }
  std::vector<Shape> chosen;
  while (chosen.size() < count && !candidates.empty()) {
    std::size_t best = 0;
    for (std::size_t at = 0; at < gaps.size(); ++at) {
      if (gaps[at] * stakes[at] > gaps[best] * stakes[best]) best = at;
    }
    if (gaps[best] == 0) break;
    chosen.push_back(candidates[best]);
    for (std::size_t at = 0; at < gaps.size(); ++at)
      gaps[at] =
          std::min(gaps[at], shape_distance(shapes, candidates[at].problem, chosen.back().problem));
  }
  return chosen;
}

std::vector<Shape> where_it_ends(const ShapeSet& shapes, const Problem& start,
                                 const ShapeSet::Test& allows) {
  std::vector<Shape> found;
  for (const std::size_t axis : shapes.axes()) {
    const launch::SizeBounds& bounds = shapes.bounds()[axis];
    const std::int64_t step = shapes.step_at(start, axis, allows);
    for (const std::int64_t end : {std::max<std::int64_t>(bounds.least, 1), bounds.most}) {
      const Problem last = farthest(shapes, start, axis, end, step, allows);
      if (std::abs(end - last.sizes[axis]) < step) continue;
      const std::int64_t beyond = last.sizes[axis] + (end < last.sizes[axis] ? -step : step);
      for (const std::optional<Problem>& each :
           {std::optional(last), shapes.moved(last, axis, beyond)}) {
        if (each && shapes.ranges_hold(*each) && shapes.suits(*each)) found.push_back({*each});
      }
    }
  }
  return found;
}

std::vector<Problem> edges_of(const ShapeSet& shapes, const Region& region, const Problem& inside,
                              const ShapeSet::Test& allows) {
  std::vector<Problem> edges = shapes.largest_in(region);
  double most_volume = shapes.is_listed() ? volume_of(shapes, inside) : TimeTable::never;
  for (const Problem& edge : edges) most_volume = std::max(most_volume, volume_of(shapes, edge));
  std::erase_if(edges, std::not_fn(allows));
  const auto accepts = [&](const Problem& problem) {
    return holds(region, problem.sizes) && volume_of(shapes, problem) <= most_volume &&
           allows(problem);
  };
  const std::vector<std::size_t>& axes = shapes.axes();
  // Each says which sizes are at their most.
  std::vector<std::vector<bool>> corners;
  if (axes.size() <= most_axes_for_all_corners) {
    for (std::size_t bits = 0; bits < std::size_t{1} << axes.size(); ++bits) {
      std::vector<bool>& corner = corners.emplace_back();
      for (std::size_t at = 0; at < axes.size(); ++at) corner.push_back((bits >> at) % 2 != 0);
    }
  } else {
    corners = {std::vector(axes.size(), false), std::vector(axes.size(), true)};
    for (std::size_t at = 0; at < axes.size(); ++at) corners.emplace_back(axes.size())[at] = true;
  }
  for (const std::vector<bool>& corner : corners) {
    Problem problem = inside;
    // Twice, for a size that another held back.
    for (std::size_t turn = 0; turn < 2 * axes.size(); ++turn) {
      const std::size_t axis = axes[turn % axes.size()];
      const launch::SizeBounds& bounds = region[axis];
      const std::int64_t end =
          corner[turn % axes.size()] ? bounds.most : std::max<std::int64_t>(bounds.least, 1);
      problem = farthest(shapes, problem, axis, end,
                         std::lcm(shapes.step_at(problem, axis, allows), bounds.multiple), accepts);
    }
    if (std::ranges::count(edges, problem) == 0) edges.push_back(problem);
    if (std::ranges::count(corner, false) != 0) continue;
    // A region tends to end at round sizes, which leave no tile in part.
    for (const std::size_t axis : axes) {
      const std::int64_t step =
          std::lcm(shapes.step_at(problem, axis, allows), region[axis].multiple);
      if (problem.sizes[axis] / step % 2 == 0)
        problem = farthest(shapes, problem, axis, problem.sizes[axis] - step, step, accepts);
    }
    if (std::ranges::count(edges, problem) == 0) edges.push_back(problem);
  }
  return edges;
}

}  // namespace tuner
