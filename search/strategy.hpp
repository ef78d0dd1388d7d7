#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "search/space.hpp"

namespace tuner::search {

// A time in any one unit; empty if the point failed.
using Outcome = std::optional<double>;

// Proposes points. The caller owns the loop and the budget, and may have many points in flight.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // A point of the space that was neither proposed nor told before. Empty if the strategy needs to
  // hear of the points in flight first; with none in flight, empty means that it has finished.
  virtual std::optional<Point> ask() = 0;

  // At most once for a point of the space, in any order. The point need not have come from ask().
  virtual void tell(const Point& point, Outcome outcome) = 0;
};

// Outcomes of a like problem: another device, size or version. It may cover any part of the space.
using Prior = std::vector<std::pair<Point, Outcome>>;

struct Settings {
  std::uint64_t seed = 0;
  std::vector<Prior> priors;  // The most alike first: only eight are used.
  // Positive quantities that follow from a point, such as threads per block. Optional.
  std::function<std::vector<double>(const Point&)> traits;

  // For `auto`. The most points that the caller will evaluate, if it has a limit of that kind.
  std::optional<std::uint64_t> budget;
  // For `auto`. Whether to go on until the caller stops, since the user has given a budget.
  bool caller_stops = false;
  // For `auto`. Whether trying every remaining point would be quick, by the pace seen so far.
  // Cheap, and may change its answer. Without it, small spaces count as quick.
  std::function<bool()> rest_is_quick;

  // For `auto` and `model`. What trying a point now is expected to cost, in any one unit: measuring
  // it, and compiling it unless its binary is there or on its way. Called a few dozen times for
  // each ask(). Optional, and ignored with a `budget`, under which all tries count alike.
  std::function<double(const Point&)> cost;
};

enum class Kind { automatic, exhaustive, random, hill_climb, model };

// The names are those of --strategy.
std::optional<Kind> kind_named(std::string_view name);
std::string_view name_of(Kind kind);

// `space` must outlive the strategy.
std::unique_ptr<Strategy> make_strategy(Kind kind, const Space& space, Settings settings);

}  // namespace tuner::search
