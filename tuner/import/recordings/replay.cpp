#include "tuner/import/recordings/replay.hpp"

#include <algorithm>

#include "search/scores.hpp"

namespace tuner::formats {
namespace {

constexpr double near_optimum = 1.01;

std::vector<search::Point> ask_for(search::Strategy& strategy, std::size_t count,
                                   std::optional<RecordedCompiles>& compiles) {
  std::vector<search::Point> points;
  while (points.size() < count) {
    auto point = strategy.ask();
    if (!point) break;
    if (compiles) compiles->compile(*point);
    points.push_back(std::move(*point));
  }
  return points;
}

Replay summarise(std::vector<std::size_t> trace, const RecordedSpace& recorded) {
  const auto time_of = [&](std::size_t row) { return recorded.recording().rows()[row].time_ms; };
  Replay result{std::move(trace)};
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    const auto time = time_of(recorded.row_of(recorded.space().at(index)));
    if (search::beats(time, result.optimum_ms)) result.optimum_ms = time;
  }
  search::Outcome best;
  for (std::size_t step = 0; step < result.trace.size(); ++step) {
    const auto time = time_of(result.trace[step]);
    if (!search::beats(time, best)) continue;
    best = time;
    result.best_row = result.trace[step];
    if (!result.evaluations_to_optimum && *time <= near_optimum * *result.optimum_ms) {
      result.evaluations_to_optimum = step + 1;
    }
  }
  return result;
}

}  // namespace

Replay replay(const RecordedSpace& recorded, search::Kind kind, search::Settings settings,
              std::size_t batch, std::optional<RecordedCompiles> compiles) {
  const std::size_t budget = settings.budget.value_or(recorded.size());
  if (compiles)
    settings.cost = [&](const search::Point& point) { return compiles->cost_of(point); };
  const auto strategy = search::make_strategy(kind, recorded.space(), std::move(settings));
  std::vector<std::size_t> trace;
  while (true) {
    const auto points = ask_for(*strategy, std::min(batch, budget - trace.size()), compiles);
    if (points.empty()) break;
    for (const search::Point& point : points) {
      trace.push_back(recorded.row_of(point));
      strategy->tell(point, recorded.recording().rows()[trace.back()].time_ms);
    }
  }
  Replay result = summarise(std::move(trace), recorded);
  if (compiles) result.compile_ms = compiles->total_ms();
  return result;
}

}  // namespace tuner::formats
