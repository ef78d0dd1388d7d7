#include "tuner/session/field.hpp"

#include <algorithm>
#include <set>

#include "tuner/language/key.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_finalists = 8;
// A slower variant uses less energy only if it draws less power by as much.
constexpr double energy_margin = 0.3;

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

std::vector<const Evaluation*> field_of(const Job& job, const Lab& lab, const Ledger& ledger) {
  if (ledger.best() == nullptr) return {};
  const bool for_energy = lab.options().objective == Objective::energy;
  const double margin = for_energy ? energy_margin : lab.pace().finalist_margin;
  const double slowest =
      std::max(*ledger.best()->search_us * (1 + margin), lab.pace().cheap_run_us);
  std::vector<const Evaluation*> by_time;
  for (const Evaluation& evaluation : ledger.evaluations()) {
    if (evaluation.outcome.ok() && *evaluation.search_us <= slowest) by_time.push_back(&evaluation);
  }
  std::ranges::stable_sort(by_time, {}, [](const Evaluation* each) { return *each->search_us; });
  std::vector<const Evaluation*> field;
  std::set<std::string_view> runs;
  if (const Evaluation* baseline = ledger.find(job.defaults);
      baseline != nullptr && baseline->outcome.ok()) {
    field.push_back(baseline);
    runs.insert(baseline->run_digest);
  }
  std::vector<const Evaluation*> contenders;
  for (const Evaluation* each : by_time) {
    if (runs.insert(each->run_digest).second) contenders.push_back(each);
  }
  const std::size_t places = most_finalists + 1 - field.size();
  if (for_energy) contenders = spread_over(contenders, places);
  contenders.resize(std::min(contenders.size(), places));
  field.insert(field.end(), contenders.begin(), contenders.end());
  return field;
}

std::optional<Verdict> unbeaten_verdict(const Job& job, const Lab& lab, const Ledger& ledger) {
  std::optional<Verdict> verdict = ledger.standing_verdict();
  const bool for_energy = lab.options().objective == Objective::energy;
  if (!verdict || verdict->checks != current_checks || verdict->energies.empty() == for_energy ||
      verdict->toolchain != lab.toolchain() || verdict->baseline.configuration != job.defaults ||
      verdict->size_requirements != size_requirements(job.kt)) {
    return std::nullopt;
  }
  const Evaluation* own = ledger.find(verdict->configuration);
  const auto could_win = [&](const Evaluation* each) {
    if (!for_energy) return !each->final_us || *each->final_us < verdict->timing.time_us;
    // Only the verdict's own finalists have a stored energy.
    return std::ranges::count(verdict->finalists, each->configuration,
                              &Verdict::Finalist::configuration) == 0;
  };
  if ((own != nullptr && !own->outcome.ok()) ||
      std::ranges::any_of(field_of(job, lab, ledger), could_win)) {
    return std::nullopt;
  }
  return verdict;
}

}  // namespace tuner
