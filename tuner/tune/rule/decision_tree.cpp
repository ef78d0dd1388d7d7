#include "tuner/tune/rule/decision_tree.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace tuner {
namespace {

using Rows = std::vector<std::size_t>;

constexpr std::size_t most_leaves = 32;
constexpr std::size_t splits_looked_into = 16;

struct Split {
  std::size_t axis = 0;
  std::int64_t number = 0;
  bool is_multiple = false;  // Else the test is `size <= number`.
  double cost = 0;           // With one column on each side.
};

struct Part {
  Region region;
  Rows rows;
};

struct Subtree {
  std::vector<Leaf> leaves;
  double cost = 0;
};

// Kernels change their ways at such numbers.
std::int64_t roundest(std::int64_t low, std::int64_t high) {
  if (low == high) return low;
  const auto differing = static_cast<std::uint64_t>(std::max<std::int64_t>(low - 1, 0) ^ high);
  return high & -static_cast<std::int64_t>(std::bit_floor(differing));
}

class TreeBuilder {
 public:
  TreeBuilder(const TreeInput& input, std::vector<std::size_t> columns, double split_cost)
      : input_(input), columns_(std::move(columns)), split_cost_(split_cost) {}

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than there are shapes.
  [[nodiscard]] Subtree build(const Part& part) const {
    const std::vector<double> totals = totals_of(part.rows);
    const auto best = std::ranges::min_element(totals);
    Subtree whole{{{part.region, columns_[best - totals.begin()]}}, *best};
    if (whole.cost - least_cost(part.rows) <= split_cost_) return whole;
    std::vector<Split> splits = splits_of(part);
    if (splits.empty()) return whole;
    // A split that gains little by itself may prepare two that gain much.
    std::ranges::stable_sort(splits, {}, &Split::cost);
    splits.resize(std::min(splits.size(), splits_looked_into));
    for (Split& split : splits) {
      split.cost = price_of(split);
      for (const Part& side : sides_of(part, split)) {
        double cost = std::ranges::min(totals_of(side.rows));
        for (const Split& next : splits_of(side)) cost = std::min(cost, next.cost);
        split.cost += cost;
      }
    }
    const Split chosen = std::ranges::min(splits, {}, &Split::cost);
    Subtree parted{.cost = price_of(chosen)};
    for (const Part& side : sides_of(part, chosen)) {
      const Subtree below = build(side);
      parted.leaves.insert(parted.leaves.end(), below.leaves.begin(), below.leaves.end());
      parted.cost += below.cost;
    }
    return parted.cost < whole.cost ? parted : whole;
  }

 private:
  // Of the many multiples and odd thresholds that are tried, one may well fit the noise.
  [[nodiscard]] double price_of(const Split& split) const {
    if (split.is_multiple) return 2 * split_cost_;
    const auto number = static_cast<std::uint64_t>(std::max<std::int64_t>(split.number, 1));
    const int digits = static_cast<int>(std::bit_width(number)) - std::countr_zero(number);
    return split_cost_ * (1 + std::min(digits, 5)) / 2;
  }

  void add(std::size_t row, std::vector<double>& totals) const {
    for (std::size_t at = 0; at < columns_.size(); ++at)
      totals[at] += input_.costs[row][columns_[at]];
  }

  [[nodiscard]] std::vector<double> totals_of(const Rows& rows) const {
    std::vector<double> totals(columns_.size());
    for (const std::size_t row : rows) add(row, totals);
    return totals;
  }

  [[nodiscard]] double least_cost(const Rows& rows) const {
    double cost = 0;
    for (const std::size_t row : rows) cost += std::ranges::min(totals_of({row}));
    return cost;
  }

  [[nodiscard]] std::vector<Split> splits_of(const Part& part) const {
    const std::vector<double> totals = totals_of(part.rows);
    const auto is_measured = [this](std::size_t row) {
      return row + input_.estimated_rows < input_.sizes.size();
    };
    const std::ptrdiff_t measured = std::ranges::count_if(part.rows, is_measured);
    const auto parts_measured = [&](std::ptrdiff_t first) { return first > 0 && first < measured; };
    std::vector<Split> splits;
    const auto offer = [&](Split split, const std::vector<double>& first) {
      double rest = TimeTable::never;
      for (std::size_t at = 0; at < totals.size(); ++at)
        rest = std::min(rest, totals[at] - first[at]);
      split.cost = price_of(split) + std::ranges::min(first) + rest;
      splits.push_back(split);
    };
    for (const std::size_t axis : input_.axes) {
      const auto size_of = [&](std::size_t row) { return input_.sizes[row][axis]; };
      Rows rows = part.rows;
      std::ranges::sort(rows, {}, size_of);
      std::vector<double> below(columns_.size());
      std::ptrdiff_t measured_below = 0;
      for (std::size_t at = 0; at + 1 < rows.size(); ++at) {
        add(rows[at], below);
        measured_below += is_measured(rows[at]) ? 1 : 0;
        if (size_of(rows[at]) != size_of(rows[at + 1]) && parts_measured(measured_below))
          offer({axis, roundest(size_of(rows[at]), size_of(rows[at + 1]) - 1)}, below);
      }
      for (const std::int64_t multiple : input_.multiples) {
        if (part.region[axis].not_multiples.back() != 0) break;
        Rows divided;
        std::ranges::copy_if(rows, std::back_inserter(divided),
                             [&](std::size_t row) { return size_of(row) % multiple == 0; });
        if (parts_measured(std::ranges::count_if(divided, is_measured)))
          offer({axis, multiple, true}, totals_of(divided));
      }
    }
    return splits;
  }

  [[nodiscard]] std::array<Part, 2> sides_of(const Part& part, const Split& split) const {
    std::array sides = {Part{part.region}, Part{part.region}};
    launch::SizeBounds& first = sides[0].region[split.axis];
    launch::SizeBounds& second = sides[1].region[split.axis];
    if (split.is_multiple) {
      first.multiple = std::lcm(first.multiple, split.number);
      std::vector<std::int64_t> excluded = excluded_divisors(second);
      std::erase_if(excluded, [&](std::int64_t each) { return each % split.number == 0; });
      excluded.push_back(split.number);
      std::ranges::sort(excluded);
      second.not_multiples = {};
      std::ranges::copy(excluded, second.not_multiples.begin());
    } else {
      first.most = split.number;
      second.least = split.number + 1;
    }
    for (const std::size_t row : part.rows)
      sides[first.holds(input_.sizes[row][split.axis]) ? 0 : 1].rows.push_back(row);
    return sides;
  }

  const TreeInput& input_;
  std::vector<std::size_t> columns_;
  double split_cost_;
};

std::vector<Leaf> small_tree(const TreeInput& input, const std::vector<std::size_t>& columns) {
  Part all{input.bounds, Rows(input.sizes.size())};
  std::iota(all.rows.begin(), all.rows.end(), 0);
  for (double split_cost = std::max(input.least_saving, 1e-9);; split_cost *= 1.5) {
    Subtree tree = TreeBuilder(input, columns, split_cost).build(all);
    if (tree.leaves.size() <= most_leaves) return std::move(tree.leaves);
  }
}

Costs costs_of(const std::vector<Leaf>& leaves, const TreeInput& input) {
  Costs costs;
  for (const Leaf& leaf : leaves) {
    std::vector<double>& totals = costs.emplace_back(input.costs.front().size());
    for (std::size_t row = 0; row < input.sizes.size(); ++row) {
      if (holds(leaf.region, input.sizes[row]))
        std::ranges::transform(totals, input.costs[row], totals.begin(), std::plus());
    }
  }
  return costs;
}

// Takes `next` into `leaf`, if that starts where this ends and is otherwise alike.
bool join_next(Leaf& leaf, const Leaf& next) {
  for (std::size_t size = 0; size < leaf.region.size() && leaf.column == next.column; ++size) {
    Region after = leaf.region;
    after[size].least = next.region[size].least;
    after[size].most = next.region[size].most;
    if (after != next.region || leaf.region[size].most != after[size].least - 1) continue;
    leaf.region[size].most = after[size].most;
    return true;
  }
  return false;
}

void join_neighbours(std::vector<Leaf>& leaves) {
  const auto joins_two = [&] {
    for (Leaf& leaf : leaves) {
      const auto next = std::ranges::find_if(leaves, std::bind_front(join_next, std::ref(leaf)));
      if (next == leaves.end()) continue;
      leaves.erase(next);
      return true;
    }
    return false;
  };
  while (joins_two()) continue;
}

}  // namespace

// The best columns for single shapes are not quite the best for whole regions, so both are chosen
// twice.
std::vector<Leaf> fit_regions(const TreeInput& input) {
  const auto columns_for = [&](const Costs& costs) {
    return cheapest_columns(costs, input.most_columns, input.least_saving);
  };
  std::vector<Leaf> leaves = small_tree(input, columns_for(input.costs));
  leaves = small_tree(input, columns_for(costs_of(leaves, input)));
  join_neighbours(leaves);
  return leaves;
}

}  // namespace tuner
