#include "search/interpolation.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

namespace tuner::search {

TEST_CASE("a step is found along the feature that matters, in each series that has values") {
  std::mt19937_64 random(1);
  Numbers known;
  std::vector<std::vector<std::optional<double>>> values;
  for (int point = 0; point < 80; ++point) {
    const double x = point / 8.0;
    known.push_back({x, static_cast<double>(random() % 10)});
    values.push_back({x < 5 ? 0 : 1, point % 2 == 0 ? std::optional(x) : std::nullopt, {}});
  }
  const Numbers found = interpolate(known, values, {{4.7, 3}, {5.2, 3}});
  CHECK(std::abs(found[0][0]) < 0.05);
  CHECK(std::abs(found[1][0] - 1) < 0.05);
  CHECK(std::abs(found[0][1] - 4.7) < 0.1);
  CHECK(std::isinf(found[0][2]));
}

TEST_CASE("one point gives its value everywhere") {
  CHECK(interpolate({{1}}, {{7.0}}, {{100}}) == Numbers{{7}});
}

}  // namespace tuner::search
