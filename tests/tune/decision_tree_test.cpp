#include "tuner/tune/rule/decision_tree.hpp"

#include <doctest/doctest.h>

#include <functional>
#include <random>
#include <set>

namespace tuner {
namespace {

using Sizes = std::vector<std::int64_t>;

// Each shape's winner costs next to nothing, and the other columns more than any split.
TreeInput sampled(std::uint64_t seed, const std::function<std::size_t(const Sizes&)>& winner) {
  std::mt19937_64 random(seed);
  TreeInput input{.bounds = {{1, 1000}, {1, 1000}},
                  .axes = {0, 1},
                  .multiples = {2, 3, 4, 8},
                  .most_columns = 4,
                  .least_saving = 0.05};
  while (input.sizes.size() < 150) {
    const Sizes& sizes =
        input.sizes.emplace_back(Sizes{static_cast<std::int64_t>(1 + (random() % 1000)),
                                       static_cast<std::int64_t>(1 + (random() % 1000))});
    std::vector<double>& costs = input.costs.emplace_back(9, 0.5);
    costs[winner(sizes)] = 0;
    for (double& cost : costs) cost += static_cast<double>(random() % 100) / 10'000;
  }
  return input;
}

std::size_t column_at(const std::vector<Leaf>& leaves, const Sizes& sizes) {
  const auto has_it = [&](const Leaf& leaf) { return holds(leaf.region, sizes); };
  REQUIRE(std::ranges::count_if(leaves, has_it) == 1);
  return std::ranges::find_if(leaves, has_it)->column;
}

}  // namespace

TEST_CASE("a tree finds round thresholds and multiples, even where no single split gains") {
  const auto winner = [](const Sizes& sizes) -> std::size_t {
    return (sizes[0] <= 512) == (sizes[1] % 2 == 0) ? 3 : 7;
  };
  const std::vector<Leaf> leaves = fit_regions(sampled(1, winner));
  CHECK(leaves.size() == 4);
  for (const Sizes& sizes : {Sizes{512, 2}, {513, 2}, {1, 999}, {1000, 1}})
    CHECK(column_at(leaves, sizes) == winner(sizes));
}

TEST_CASE("estimates move a threshold, but get no region of their own") {
  TreeInput input{.sizes = {{10}, {1000}, {100}, {200}, {300}, {400}, {2000}},
                  .costs = {{0, 1}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 0}, {0, 1}},
                  .bounds = {{1, 4000}},
                  .axes = {0},
                  .most_columns = 2,
                  .least_saving = 0.01,
                  .estimated_rows = 5};
  const std::vector<Leaf> leaves = fit_regions(input);
  REQUIRE(leaves.size() == 2);
  CHECK(leaves.front().region.front().most == 256);
}

TEST_CASE("whatever wins, a few regions of a few columns fill the bounds without overlap") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    std::mt19937_64 random(seed);
    const std::vector<Leaf> leaves =
        fit_regions(sampled(seed, [&](const Sizes&) { return random() % 9; }));
    std::set<std::size_t> columns;
    for (std::int64_t at = 0; at < 1'000'000; at += 211)
      columns.insert(column_at(leaves, {1 + (at / 1000), 1 + (at % 1000)}));
    CHECK(leaves.size() <= 32);
    CHECK(columns.size() <= 4);
  }
}

TEST_CASE("the column that is best for all gives way to two that are better for each half") {
  const Costs costs = {{1, 0, 9}, {1, 9, 0}};
  CHECK(cheapest_columns(costs, 1, 0) == std::vector<std::size_t>{0});
  std::vector<std::size_t> two = cheapest_columns(costs, 2, 0);
  std::ranges::sort(two);
  CHECK(two == std::vector<std::size_t>{1, 2});
}

}  // namespace tuner
