#include "tuner/results/effects.hpp"

#include <doctest/doctest.h>

#include "tuner/language/parse.hpp"
#include "tuner/report/explain/diagnosis.hpp"
#include "tuner/results/tuning_result.hpp"

namespace tuner {
namespace {

// Made-up measurements of BLOCK and UNROLL. The first is the winner.
struct Measured {
  struct Row {
    int block;
    int unroll;
    double time_us;  // 0 for a failure.
  };

  Measured(std::initializer_list<Row> rows) {
    std::deque<Evaluation> evaluations;
    for (const auto& [block, unroll, time_us] : rows) {
      evaluations.push_back({parse_values(std::to_string(block), "a test"),
                             {time_us > 0 ? Status::ok : Status::wrong},
                             time_us});
      evaluations.back().configuration.push_back(parse_values(std::to_string(unroll), "a test")[0]);
    }
    effects = effects_of(kt, typical_gpu(90), 1.03, evaluations, evaluations.front().configuration);
  }

  Template kt = parse_text(
      "#pragma tuner param BLOCK = 32\n#pragma tuner param UNROLL = 1\n"
      "#pragma tuner launch k<<<UNROLL, BLOCK>>>()\n",
      "t.kt");
  std::vector<ParamEffect> effects;
};

TEST_CASE("a param is judged between configurations that differ in nothing else") {
  // The slow one with UNROLL=2 is slow for its BLOCK.
  const Measured measured = {{256, 1, 10}, {256, 2, 10.1}, {32, 1, 30}, {32, 2, 45}};
  REQUIRE(measured.effects.size() == 2);
  CHECK(measured.effects[0].param == 0);
  CHECK(*measured.effects[0].slowdown == doctest::Approx(3));
  CHECK(measured.effects[0].matters == true);
  CHECK(measured.effects[1].matters == false);
}

TEST_CASE("with no such pair, or with one value, nothing is said of a param") {
  const Measured unpaired = {{256, 1, 10}, {32, 2, 45}};
  for (const ParamEffect& effect : unpaired.effects) CHECK_FALSE(effect.matters.has_value());
  CHECK(Measured{{256, 1, 10}, {32, 1, 45}}.effects.size() == 1);
}

TEST_CASE("a winner at the end of a range is a reason to widen it, if it clearly won") {
  const auto edge = [](const Measured& measured) { return measured.effects.at(0).edge; };
  const Measured rising = {{256, 8, 10}, {256, 2, 20}, {256, 4, 12}};
  CHECK(edge(rising) == ParamEffect::Edge::highest);
  CHECK(with_edges({.most_gain = 2}, rising.kt, rising.effects).at(0).text ==
        "UNROLL=8 is the highest value tried, and 1.20x faster than 4: try higher ones");
  CHECK(with_edges({.most_gain = 1.01}, rising.kt, rising.effects).empty());
  CHECK(edge({{64, 1, 10}, {128, 1, 12}, {256, 1, 14}}) == ParamEffect::Edge::lowest);

  CHECK(edge({{256, 8, 10}, {256, 2, 20}, {256, 4, 10.1}}) == ParamEffect::Edge::none);
  CHECK(edge({{256, 8, 10}, {256, 4, 12}, {256, 16, 0}}) == ParamEffect::Edge::none);
  CHECK(edge({{256, 1, 10}, {256, 2, 12}, {256, 4, 14}}) == ParamEffect::Edge::none);
  CHECK(edge({{1024, 1, 10}, {512, 1, 12}, {256, 1, 14}}) == ParamEffect::Edge::none);
}

}  // namespace
}  // namespace tuner
