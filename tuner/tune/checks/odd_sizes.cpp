#include "tuner/tune/checks/odd_sizes.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace tuner {
namespace {

using Target = SizeAxes::Target;

// Primes, a different one for each size, so that mixing two sizes up shows.
std::int64_t prime_for(std::size_t scale, std::size_t axis, std::size_t axis_count) {
  constexpr std::array<std::array<std::int64_t, 4>, 3> primes = {
      {{1, 1, 1, 1}, {37, 19, 11, 7}, {331, 263, 67, 13}}};
  if (axis_count == 1 && scale == 2) return 100'003;
  return primes.at(scale)[axis % 4];
}

Target odd_target(std::int64_t prime, std::int64_t tuned) {
  if (prime < tuned) return {prime, Target::Rounding::up_to_odd, tuned};
  return {tuned - 1, Target::Rounding::down_to_odd, tuned};
}

void add_new(std::vector<Problem>& problems, Problem problem, const Problem& tuned) {
  if (problem != tuned && std::ranges::count(problems, problem) == 0)
    problems.push_back(std::move(problem));
}

std::optional<std::int64_t> blocks_of(const Instance& instance, const Interface& interface,
                                      const DeviceInfo& device) try {
  std::int64_t blocks = 0;
  for (const auto& launch :
       Planner(instance, interface, device).plan(Planner::EmptyGrid::skip).launches)
    blocks += launch.geometry.grid[0] * launch.geometry.grid[1] * launch.geometry.grid[2];
  return blocks;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

Problem just_below(const SizeAxes& axes, const Problem& problem) {
  SizeAxes::Targets targets;
  for (std::size_t axis = 0; axis < axes.count(); ++axis) {
    const std::int64_t value = axes.value_of(axis, problem);
    // By different steps, so that equal sizes come apart.
    const std::int64_t step = 1 + (value > 16 ? 2 * static_cast<std::int64_t>(axis % 4) : 0);
    targets.emplace_back(Target{value - step, Target::Rounding::down_to_odd, value});
  }
  return axes.moved(problem, targets);
}

std::vector<Problem> odd_sizes(const SizeAxes& axes, const Problem& tuned) {
  std::vector<Problem> problems;
  for (const std::size_t scale : {1, 2, 0}) {
    SizeAxes::Targets targets;
    for (std::size_t axis = 0; axis < axes.count(); ++axis)
      targets.emplace_back(odd_target(prime_for(scale, axis, axes.count()), axes.tuned(axis)));
    add_new(problems, axes.moved(tuned, targets), tuned);
  }
  for (std::size_t axis = 0; axis < axes.count(); ++axis) {
    SizeAxes::Targets targets(axes.count());
    targets[axis] = odd_target(prime_for(1, axis, axes.count()), axes.tuned(axis));
    add_new(problems, axes.moved(tuned, targets), tuned);
  }
  add_new(problems, just_below(axes, tuned), tuned);
  return problems;
}

std::vector<std::int64_t> tile_lengths(const SizeAxes& axes, std::size_t axis,
                                       const Instance& tuned, const Interface& interface,
                                       const DeviceInfo& device) {
  const auto blocks_at = [&](std::int64_t value) -> std::optional<std::int64_t> {
    const std::optional<Problem> problem = axes.with(tuned.problem, axis, value);
    if (!problem) return std::nullopt;
    return blocks_of({tuned.kt, *problem, tuned.configuration}, interface, device);
  };
  std::vector<std::int64_t> lengths;
  const std::optional<std::int64_t> fewest = blocks_at(1);
  if (std::int64_t high = axes.tuned(axis); fewest && blocks_at(high) != fewest) {
    std::int64_t low = 1;
    while (high - low > 1) {
      const std::int64_t middle = low + ((high - low) / 2);
      (blocks_at(middle) == fewest ? low : high) = middle;
    }
    // A grid that rounds down gains its first block where one that rounds up gains its second.
    const std::int64_t tile = *fewest == 0 ? high : low;
    if (tile > 1) lengths.push_back(tile);
  }
  for (const Literal& value : tuned.configuration) {
    if (value.kind == Literal::Kind::integer && value.integer > 1 &&
        value.integer < axes.tuned(axis) && std::ranges::count(lengths, value.integer) == 0) {
      lengths.push_back(value.integer);
    }
  }
  return lengths;
}

std::vector<Problem> tile_edges(const SizeAxes& axes, const Instance& tuned,
                                const Interface& interface, const DeviceInfo& device) {
  std::vector<std::vector<std::int64_t>> edges(axes.count());
  std::size_t most = 0;
  for (std::size_t axis = 0; axis < axes.count(); ++axis) {
    for (const std::int64_t length : tile_lengths(axes, axis, tuned, interface, device)) {
      if (edges[axis].empty()) edges[axis] = {length - 1, (2 * length) + 1};
      edges[axis].insert(edges[axis].end(), {length, length + 1});
    }
    most = std::max(most, edges[axis].size());
  }
  // The axes move together, each a step ahead of the one before, which keeps the problems few.
  std::vector<Problem> problems;
  for (std::size_t step = 0; step < most; ++step) {
    SizeAxes::Targets targets;
    for (std::size_t axis = 0; axis < axes.count(); ++axis) {
      const std::vector<std::int64_t>& own = edges[axis];
      targets.emplace_back(own.empty()
                               ? odd_target(prime_for(1, axis, 0), axes.tuned(axis))
                               : Target{std::min(own[(step + axis) % own.size()], axes.tuned(axis)),
                                        Target::Rounding::up, axes.tuned(axis)});
    }
    add_new(problems, axes.moved(tuned.problem, targets), tuned.problem);
  }
  return problems;
}

}  // namespace tuner
