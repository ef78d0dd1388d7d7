#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "tests/tune/scripted_host.hpp"

namespace tuner::scripted {

TEST_CASE_FIXTURE(Tuning, "the search measures the default first, and each configuration once") {
  script.search_us = [](int p) { return 5000.0 + (4000 * std::abs(p - 7)); };
  options.strategy = search::Kind::exhaustive;
  const TuningResult result = run("1..12 default 3");
  CHECK(script.measured.front() == 3);
  CHECK(script.measured.size() == 12);
  CHECK(std::set(script.measured.begin(), script.measured.end()).size() == 12);
  for (const Evaluation& each : result.evaluations)
    CHECK(each.search_us == script.search_us(p_of(each.configuration)));
  CHECK(p_of(result.verdict.value().configuration) == 7);

  const TuningResult again = run("1..12 default 3");
  CHECK(script.measured.empty());
  CHECK(script.batches.empty());
  CHECK(again.reused == 12);

  run("1..14 default 3");
  CHECK(std::set(script.measured.begin(), script.measured.end()) == std::set{13, 14});
}

TEST_CASE_FIXTURE(Tuning, "a budget counts the default, and a failure is no time") {
  script.search_us = [](int p) { return p % 2 == 0 ? 1.0 : 9000.0 - p; };
  script.fails = [](int p, const Request&) { return p % 2 == 0; };
  options.strategy = search::Kind::random;
  options.budget_configurations = 10;
  const TuningResult result = run("1..200");
  REQUIRE(script.measured.size() == 10);
  CHECK(script.measured.front() == 1);
  std::vector<int> right = script.measured;
  CHECK(std::erase_if(right, [](int p) { return p % 2 == 0; }) != 0);
  CHECK(p_of(result.verdict.value().configuration) == std::ranges::max(right));
}

}  // namespace tuner::scripted
