#include "tuner/import/recordings/replay.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "tuner/import/recordings/csv_recording.hpp"

using namespace tuner::formats;
using namespace tuner::search;

namespace {

constexpr auto kinds = {Kind::automatic, Kind::exhaustive, Kind::random, Kind::hill_climb,
                        Kind::model};

std::vector<std::size_t> all_cells() {
  std::vector<std::size_t> cells(300);
  std::iota(cells.begin(), cells.end(), std::size_t{0});
  return cells;
}

double bowl(std::size_t cell) {
  return 1 + std::abs(cell % 20 - 7.0) + std::abs(cell / 20 % 5 - 2.5);
}

// A row for each cell of a 20 × 5 × 3 grid, in the order given.
Recording grid(const std::vector<std::size_t>& cells,
               const std::function<double(std::size_t)>& time) {
  Recording recording({"x", "y", "mode"});
  for (const std::size_t cell : cells) {
    const auto index = static_cast<std::int64_t>(cell);
    recording.add_row({index % 20, index / 20 % 5, std::string(1 + cell / 100, 'm')}, time(cell));
  }
  return recording;
}

std::vector<std::size_t> trace_of(const Recording& recording, Kind kind) {
  return replay(RecordedSpace(recording), kind, {.seed = 3, .budget = 50, .caller_stops = true}, 4)
      .trace;
}

Recording csv(std::string_view text) { return parse_csv_recording(text, "s.csv"); }

}  // namespace

TEST_CASE("a replay keeps to its budget and evaluates no row twice") {
  for (const Kind kind : kinds) {
    const auto trace = trace_of(grid(all_cells(), bowl), kind);
    CHECK(trace.size() == 50);
    CHECK(std::set(trace.begin(), trace.end()).size() == 50);
  }
}

TEST_CASE("a trace depends neither on rows that were not evaluated nor on the order of rows") {
  std::vector<std::size_t> shuffled = all_cells();
  Random(1).shuffle(shuffled);
  for (const Kind kind : kinds) {
    const auto trace = trace_of(grid(all_cells(), bowl), kind);
    const auto altered = [&](std::size_t cell) {
      return std::ranges::count(trace, cell) > 0 ? bowl(cell) : 0.001;
    };
    auto other = trace_of(grid(shuffled, altered), kind);
    for (std::size_t& row : other) row = shuffled[row];
    CHECK(other == trace);
  }
}

TEST_CASE("a replay reports its best row, the optimum, and when it came near") {
  const Recording recording = csv("n,time_ms\n4,1\n1,\n2,5\n3,1.005\n");
  const RecordedSpace recorded(recording);
  const Replay whole = replay(recorded, Kind::exhaustive, {}, 1);
  CHECK(whole.trace == std::vector<std::size_t>{1, 2, 3, 0});
  CHECK(whole.best_row == 0);
  CHECK(whole.evaluations_to_optimum == 3);

  const Replay first = replay(recorded, Kind::exhaustive, {.budget = 1}, 16);
  CHECK_FALSE(first.best_row);
  CHECK_FALSE(first.evaluations_to_optimum);
  CHECK(first.optimum_ms == 1);
}

TEST_CASE("of rows that repeat a configuration, the first with a time is used") {
  const Recording recording = csv("n,time_ms\n1,\n1.0,3\n1,2\n");
  CHECK(replay(RecordedSpace(recording), Kind::random, {}, 1).trace == std::vector<std::size_t>{1});
}

TEST_CASE("a prior is matched by the names and values of params") {
  const Recording recording = csv("a,b,time_ms\n1,true,9\n1,false,9\n2,true,9\n");
  const RecordedSpace recorded(recording);
  SUBCASE("in any order, without rows that are outside the space") {
    CHECK(recorded.prior_from(csv("b,time_ms,a\n1,5,2.0\n0,,1\n0,1,2\n1,1,7\n")) ==
          Prior{{{0, 0}, std::nullopt}, {{1, 1}, 5}});
  }
  SUBCASE("over a param that it lacks, and with the best of one that only it has") {
    CHECK(recorded.prior_from(csv("a,c,time_ms\n1,x,4\n1,y,3\n1,z,\n")) ==
          Prior{{{0, 0}, 3}, {{0, 1}, 3}});
  }
  SUBCASE("or not at all") { CHECK(recorded.prior_from(csv("z,time_ms\n1,1\n")).empty()); }
}

TEST_CASE("a binary is compiled once, and a missing compile time counts as the mean") {
  const Recording recording = csv("tile,block,time_ms\n1,32,9\n1,64,9\n2,32,9\n2,64,9\n3,32,9\n");
  const RecordedSpace recorded(recording);
  RecordedCompiles compiles(recorded, csv("tile,time_ms\n1,100\n2,300\n"));
  CHECK(replay(recorded, Kind::exhaustive, {}, 2, compiles).compile_ms == 100 + 300 + 200);
  CHECK_FALSE(replay(recorded, Kind::exhaustive, {}, 2).compile_ms);

  const double before = compiles.cost_of({1, 1});
  compiles.compile({1, 0});
  CHECK(compiles.cost_of({1, 1}) == doctest::Approx(before - 300));
  CHECK(RecordedCompiles(recorded, csv("z,time_ms\n1,1\n")).empty());
}
