#include <array>

#include "search/encoder.hpp"
#include "search/kernel_fit.hpp"
#include "search/scores.hpp"
#include "tests/search/spaces.hpp"

using namespace tuner::search;
using namespace tuner::search::test;

namespace {

// Threads per block, items per thread, an algorithm, a vector width and a flag with no effect.
Space reduction_space() {
  return {{numbers(16, 48),
           numbers(12),
           {"", {"tree", "warp", "atomic", "rake"}, {}},
           {"", {"1", "2", "4"}, {1, 2, 4}},
           {"", {"off", "on"}, {}}},
          {}};
}

// Faster with more items until registers spill; large blocks fail. No power of two is best.
Outcome reduction_time(const Point& point) {
  const double threads = 48 * (point[0] + 1);
  const double items = point[1] + 1;
  if (threads * items > 4500) return std::nullopt;
  const double spills = items > 7 ? 2.5 : 1;
  const double algorithm = std::array{1.2, 1.0, 1.9, 1.1}[point[2]];
  const double width = std::array{1.3, 1.1, 1.0}[point[3]];
  return spills * algorithm * width * (1 + 2 / items) *
         (1 + 0.3 * std::abs(std::log(threads / 240))) * (1 + 0.004 * jitter(point));
}

double near_optimum(double margin) { return *reduction_time({4, 6, 1, 2, 0}) * (1 + margin); }

// The median over some seeds. Random search takes over 1,000.
std::size_t evaluations_to_optimum(Settings settings, std::size_t in_flight = 1) {
  const Space space = reduction_space();
  std::vector<std::size_t> counts;
  for (settings.seed = 0; settings.seed < 9; ++settings.seed) {
    const auto model = make_strategy(Kind::model, space, settings);
    counts.push_back(
        drive(*model, reduction_time, {300, in_flight, near_optimum(0.01)}).told.size());
  }
  std::ranges::sort(counts);
  return counts[counts.size() / 2];
}

Prior recorded(const Timer& timer, std::size_t stride) {
  const Space space = reduction_space();
  Prior prior;
  for (std::size_t index = 0; index < space.size().value; index += stride) {
    prior.emplace_back(space.at(index), timer(space.at(index)));
  }
  return prior;
}

Outcome plateau(const Point& point) { return (point[0] < 2 ? 2 : 1) + 0.015 * jitter(point); }

std::size_t evaluations_by_auto(const Space& space, const Settings& settings, const Timer& timer) {
  return drive(*make_strategy(Kind::automatic, space, settings), timer, {.in_flight = 16})
      .told.size();
}

}  // namespace

TEST_CASE("scores follow the ranks, and failures tie for last") {
  const auto scores = normal_scores({1000.0, std::nullopt, 1.0, std::nullopt, 2.0});
  CHECK(scores[2] == doctest::Approx(-1.28).epsilon(0.01));
  CHECK(scores[4] == doctest::Approx(-0.52).epsilon(0.01));
  CHECK(scores[0] == 0);
  CHECK(scores[1] > 0);
  CHECK(scores[1] == scores[3]);
}

TEST_CASE("blended scores keep the order, and make more of a large gap than of a small one") {
  const auto close = blended_scores({1.0, 1.01, 2.0, 3.0, std::nullopt});
  const auto apart = blended_scores({1.0, 1.9, 2.0, 3.0, std::nullopt});
  CHECK(std::ranges::is_sorted(close));
  CHECK(std::ranges::is_sorted(apart));
  CHECK(apart[1] - apart[0] > 1.5 * (close[1] - close[0]));
  CHECK(blended_scores({2.0, 2.0}) == std::vector<float>{0, 0});
  CHECK(blended_scores({std::nullopt}) == std::vector<float>{0});
  CHECK(blended_scores({}).empty());
}

TEST_CASE("aligned sizes and the ends of a count are expected to do better") {
  const auto expected = [](const Axis& axis, std::uint32_t value) {
    const Space space({axis}, {});
    return Encoder(space, nullptr).encode({value}).expected;
  };
  const Axis sizes = numbers(16, 16);
  CHECK(expected(sizes, 7) < expected(sizes, 11));   // 128 and 192
  CHECK(expected(sizes, 11) < expected(sizes, 12));  // 192 and 208
  CHECK(expected(numbers(7), 6) < expected(numbers(7), 2));
  const Axis cases{"", {"0", "1", "2", "3"}, {0, 1, 2, 3}};
  CHECK(expected(cases, 2) == expected(cases, 3));
}

TEST_CASE("fitting gives more weight to the feature that matters") {
  const Kernel assumed{{1, 1}, {0, 0}, 1, 0.01F};
  Random random(1);
  std::vector<Features> points(40);
  std::vector<float> scores;
  for (Features& point : points) {
    point.values = {static_cast<float>(random.unit()), static_cast<float>(random.unit())};
    scores.push_back(std::sin(8 * point.values[0]));
  }
  const Kernel fitted = fit_kernel(assumed, assumed, points, scores);
  CHECK(fitted.weights[0] > 2);
  CHECK(fitted.weights[1] < 0.5);
}

TEST_CASE("the model finds an optimum at the edge of a cliff in a small share of the space") {
  CHECK(evaluations_to_optimum({}) < 80);
  CHECK(evaluations_to_optimum({}, 16) < 130);
}

TEST_CASE("the model learns to avoid where points fail") {
  const Space space(cube(4, 10), {});
  const auto mostly_fails = [](const Point& p) { return p[0] > 2 ? Outcome() : 1 + jitter(p); };
  const Search search = drive(*make_strategy(Kind::model, space, {}), mostly_fails, {100});
  CHECK(std::ranges::count_if(search.told, [](const auto& told) { return !told.second; }) < 35);
}

TEST_CASE("a prior shortens the search, even if it covers little of the space") {
  CHECK(evaluations_to_optimum({.priors = {recorded(reduction_time, 1)}}) == 1);
  CHECK(evaluations_to_optimum({.priors = {recorded(reduction_time, 31)}}) <
        evaluations_to_optimum({}));
}

TEST_CASE("priors that mislead or say nothing do not ruin the search") {
  const auto reversed = [](const Point& point) { return 1 / reduction_time(point).value_or(100); };
  const Prior useless{{{0, 0, 0, 0, 0}, std::nullopt}, {{99}, 1.0}};
  CHECK(evaluations_to_optimum({.priors = {recorded(reversed, 3), {}, useless}}) < 120);
}

TEST_CASE("a trait reveals what the axes hide") {
  const Space space(cube(3, 30), {});
  const auto hidden = [](const Point& point) { return 1 + 1000 * jitter(point); };
  const auto best_with = [&](const Settings& settings) {
    return drive(*make_strategy(Kind::model, space, settings), hidden, {40}).told;
  };
  const auto fast = [](const auto& told) { return told.second < 50; };
  const auto traits = [&](const Point& point) { return std::vector<double>{hidden(point), 0, -1}; };
  CHECK(std::ranges::count_if(best_with({.traits = traits}), fast) > 20);
  CHECK(std::ranges::count_if(best_with({}), fast) < 10);
}

TEST_CASE("the model prefers cheap tries, unless the budget counts tries") {
  const Space space = reduction_space();
  // The flag has no effect on the time.
  const auto cost = [](const Point& point) { return point[4] == 1 ? 20.0 : 1.0; };
  const auto asked = [&](const Settings& settings) {
    return drive(*make_strategy(Kind::model, space, settings), reduction_time, {60}).asked;
  };
  const auto is_dear = [&](const Point& point) { return cost(point) > 1; };
  std::ptrdiff_t if_weighed = 0;
  std::ptrdiff_t if_not = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    if_weighed += std::ranges::count_if(asked({.seed = seed, .cost = cost}), is_dear);
    if_not += std::ranges::count_if(asked({.seed = seed}), is_dear);
  }
  CHECK(3 * if_weighed < 2 * if_not);
  CHECK(asked({.budget = 60, .cost = cost}) == asked({}));
}

TEST_CASE("an optimum is found though it costs the most, or though costs make no sense") {
  const auto by_items = [](const Point& point) { return point[1] == 6 ? 10.0 : 1.0 + point[1]; };
  CHECK(evaluations_to_optimum({.cost = by_items}) < 80);
  for (const double cost : {0.0, -1.0, std::nan("")}) {
    CHECK(evaluations_to_optimum({.cost = [=](const Point&) { return cost; }}) < 80);
  }
}

TEST_CASE("auto goes on for longer where the best times lie far apart") {
  const Space space(cube(4, 8), {});
  const auto bowl = [](double slope) {
    return [=](const Point& point) {
      return 1 + slope * (point[0] + 1.1 * point[1] + 1.2 * point[2] + 1.3 * point[3]);
    };
  };
  const std::size_t if_flat = evaluations_by_auto(space, {}, bowl(0.005));
  CHECK(evaluations_by_auto(space, {}, bowl(0.1)) > if_flat + 25);
}

TEST_CASE("auto stops near the optimum after a small share of the space") {
  const Space space = reduction_space();
  int successes = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto strategy = make_strategy(Kind::automatic, space, {.seed = seed});
    const Search search = drive(*strategy, reduction_time, {.in_flight = 16});
    CHECK(search.told.size() < 0.07 * space.size().value);
    successes += search.best < near_optimum(0.02) ? 1 : 0;
  }
  CHECK(successes >= 9);
}

TEST_CASE("auto stops early on a plateau, and when everything fails") {
  const Space space({numbers(16), numbers(5), numbers(5)}, {});
  CHECK(evaluations_by_auto(space, {}, plateau) < 90);
  CHECK(evaluations_by_auto(space, {}, [](const Point&) { return Outcome(); }) == 100);
}

TEST_CASE("auto tries everything when that is quick or was asked for") {
  const Space space(cube(2, 15), {});
  CHECK(evaluations_by_auto(space, {.budget = 225}, plateau) == 225);
  CHECK(evaluations_by_auto(space, {.rest_is_quick = [] { return true; }}, plateau) == 225);
  CHECK(evaluations_by_auto(space, {.rest_is_quick = [] { return false; }}, plateau) < 100);
  CHECK(evaluations_by_auto(Space(cube(5, 2), {}), {.rest_is_quick = [] { return false; }},
                            plateau) == 32);
}

TEST_CASE("told an earlier search's results in any order, auto asks for nothing more") {
  const Space space({numbers(24), numbers(5), numbers(5)}, {});
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Prior known =
        drive(*make_strategy(Kind::automatic, space, {.seed = seed}), plateau, {.in_flight = 16})
            .told;
    Random(seed).shuffle(known);
    const auto again = make_strategy(Kind::automatic, space, {});
    for (const auto& [point, outcome] : known) again->tell(point, outcome);
    CHECK_FALSE(again->ask());
  }
}

TEST_CASE("auto tries the new values of an axis that was widened") {
  const Space narrow(cube(3, 8), {});
  const Space wide({numbers(40), numbers(8), numbers(8)}, {});
  const auto time = [](const Point& p) { return (p[0] == 39 ? 1.0 : 5.0 + p[0]) + p[1] + p[2]; };
  const auto strategy = make_strategy(Kind::automatic, wide, {});
  for (std::size_t i = 0; i < narrow.size().value; ++i)
    strategy->tell(narrow.at(i), time(narrow.at(i)));
  CHECK(drive(*strategy, time).best == 1);
}
