#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "tests/tune/scripted_host.hpp"

namespace tuner::scripted {
namespace {

std::vector<int> finalists_of(const Verdict& verdict) {
  std::vector<int> values(verdict.finalists.size());
  std::ranges::transform(verdict.finalists, values.begin(), p_of, &Measurement::configuration);
  return values;
}

}  // namespace

TEST_CASE_FIXTURE(Tuning, "the final's median decides, and not the search's time or an outlier") {
  script.search_us = [](int p) { return p == 4 ? 90'000.0 : 5000.0 + p; };
  script.final_us = [](int p, int batch) {
    const std::map<int, double> usual = {{1, 6000}, {2, 5000}, {3, 5005}};
    return p == 3 && batch == 1 ? 10 : usual.at(p);
  };
  const Verdict verdict = run("1..4").verdict.value();
  CHECK(finalists_of(verdict) == std::vector{2, 3, 1});
  CHECK(verdict.timing.value == 5000);
  CHECK(verdict.timing.noise == 0);
  CHECK(verdict.by_default.timing.value().value == 6000);
  CHECK(script.batches.at(1) == 3);  // It has clearly lost by then.
  CHECK(!script.batches.contains(4));
}

TEST_CASE_FIXTURE(Tuning, "the final takes the eight fastest, and the default however slow") {
  script.search_us = [](int p) { return p == 1 ? 90'000.0 : 5100.0 - p; };
  CHECK(finalists_of(run("1..12").verdict.value()) == std::vector{12, 11, 10, 9, 8, 7, 6, 5, 1});
}

TEST_CASE_FIXTURE(Tuning, "a leader that fails a late check makes way, and stays out") {
  script.search_us = [](int p) { return 90'000.0 / p / p; };
  script.fails = [](int p, const Request& request) {
    return p == 3 && std::holds_alternative<request::CheckRaces>(request);
  };
  CHECK(p_of(run("1..3").verdict.value().configuration) == 2);
  script.fails = [](int, const Request&) { return false; };
  options.force = true;
  const TuningResult again = run("1..3");
  CHECK(p_of(again.verdict.value().configuration) == 2);
  CHECK(std::ranges::count(again.evaluations, false,
                           [](const Evaluation& each) { return each.outcome.ok(); }) == 1);
}

TEST_CASE_FIXTURE(Tuning, "the sustained objective may choose what is not the fastest in a burst") {
  script.search_us = [](int p) { return 5000.0 + (100 * p); };
  script.sustained_us = [](int p) { return p == 3 ? 5400.0 : 6000.0; };
  options.objective = Objective::sustained;
  const Verdict verdict = run("1..4").verdict.value();
  CHECK(p_of(verdict.configuration) == 3);
  CHECK(verdict.timing.value == 5300);
  CHECK(verdict.finalists.front()[metric::sustained].value == 5400);
  options.objective = Objective::time;
  CHECK(p_of(run("1..4").verdict.value().configuration) == 1);
  CHECK(script.measured.empty());
}

TEST_CASE_FIXTURE(Tuning, "a narrower run does not replace the verdict with a worse one") {
  script.search_us = [](int p) { return 90'000.0 / p; };
  CHECK(p_of(run("1..4").verdict.value().configuration) == 4);
  options.overrides.params = {"P=1,2,3,0"};
  script.search_us = [](int p) { return p == 0 ? 25'000 : 90'000.0 / p; };
  CHECK(p_of(run("1..4").verdict.value().configuration) == 4);
}

TEST_CASE_FIXTURE(Tuning, "waiting for the device does not cut the check of larger sizes short") {
  script.search_us = [](int) { return 10; };
  script.wait_s = 0.2;
  options.overrides.sizes = {"n=2"};
  CHECK(run("1").verdict.value().range.value().contains({128}));
}

}  // namespace tuner::scripted
