#include "tuner/tune/final/select_finalists.hpp"

#include <algorithm>
#include <set>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/key.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_finalists = 8;
// A slower variant uses less energy only if it draws less power by as much.
constexpr double energy_margin = 0.3;
// About what a card slows down by at its power limit.
constexpr double sustained_margin = 0.15;

// The first few, and then evenly through the rest, since neighbours in time tend to draw alike.
std::vector<const Evaluation*> spread_over(const std::vector<const Evaluation*>& contenders,
                                           std::size_t places) {
  if (contenders.size() <= places) return contenders;
  const std::size_t first = places / 2;
  std::vector<const Evaluation*> chosen(contenders.begin(), contenders.begin() + first);
  for (std::size_t step = 0; step < places - first; ++step)
    chosen.push_back(contenders[first + step * (contenders.size() - first) / (places - first)]);
  return chosen;
}

}  // namespace

std::vector<const Evaluation*> select_finalists(const Job& job, const DeviceSession& session,
                                                const MeasurementLog& measurements) {
  if (measurements.best() == nullptr) return {};
  const bool for_energy = session.options().objective == Objective::energy;
  const bool is_sustained = session.options().objective == Objective::sustained;
  const double margin =
      for_energy ? energy_margin
                 : std::max(session.policy().finalist_margin, is_sustained ? sustained_margin : 0);
  const double slowest =
      std::max(*measurements.best()->search_us * (1 + margin), session.policy().cheap_run_us);
  std::vector<const Evaluation*> by_time;
  for (const Evaluation& evaluation : measurements.evaluations()) {
    if (evaluation.outcome.ok() && *evaluation.search_us <= slowest) by_time.push_back(&evaluation);
  }
  std::ranges::stable_sort(by_time, {}, [](const Evaluation* each) { return *each->search_us; });
  std::vector<const Evaluation*> finalists;
  std::set<std::string_view> runs;
  if (const Evaluation* by_default = measurements.find(job.defaults);
      by_default != nullptr && by_default->outcome.ok()) {
    finalists.push_back(by_default);
    runs.insert(by_default->run_digest);
  }
  std::vector<const Evaluation*> contenders;
  for (const Evaluation* each : by_time) {
    if (runs.insert(each->run_digest).second) contenders.push_back(each);
  }
  const std::size_t places = most_finalists + 1 - finalists.size();
  if (for_energy || is_sustained) contenders = spread_over(contenders, places);
  contenders.resize(std::min(contenders.size(), places));
  finalists.insert(finalists.end(), contenders.begin(), contenders.end());
  return finalists;
}

std::optional<Verdict> unbeaten_verdict(const Job& job, const DeviceSession& session,
                                        const MeasurementLog& measurements) {
  std::optional<Verdict> verdict = measurements.standing_verdict();
  if (!verdict || verdict->checks != current_checks ||
      verdict->objective != session.options().objective ||
      verdict->toolchain != session.toolchain() ||
      verdict->by_default.configuration != job.defaults ||
      verdict->size_requirements != size_requirements(job.kt) ||
      verdict->baseline.value_or(Verdict::Baseline{}).key != baseline_key(job.kt)) {
    return std::nullopt;
  }
  for (const auto& data : job.data_sets) {
    if (std::ranges::count(verdict->checked_data, data->digest(job.kt),
                           &Verdict::CheckedData::digest) == 0)
      return std::nullopt;
  }
  const Evaluation* own = measurements.find(verdict->configuration);
  const auto could_win = [&](const Evaluation* each) {
    if (verdict->objective == Objective::time)
      return !each->final_us || *each->final_us < verdict->timing.value;
    // Only the verdict's own finalists have the other metrics.
    return std::ranges::count(verdict->finalists, each->configuration,
                              &Measurement::configuration) == 0;
  };
  if ((own != nullptr && !own->outcome.ok()) ||
      std::ranges::any_of(select_finalists(job, session, measurements), could_win)) {
    return std::nullopt;
  }
  return verdict;
}

}  // namespace tuner
