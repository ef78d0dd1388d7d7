#include "tuner/report/document/baseline_rows.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tuner/report/document/limit_fields.hpp"
#include "tuner/report/document/limit_rows.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner::report {
namespace {

std::optional<double> metric_in(const std::map<std::string, Metric>& metrics, const char* name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? std::nullopt : std::optional(found->second.value);
}

std::string against_baseline(const Verdict& verdict, const char* name, double own_us) {
  const auto time_us = verdict.baseline ? metric_in(verdict.baseline->metrics, name) : std::nullopt;
  if (!time_us) return {};
  return fmt::format("{:.2f}x the speed of {}, which takes {}", *time_us / own_us,
                     verdict.baseline->name, duration_text(*time_us));
}

std::string baseline_row(const Verdict& verdict) {
  if (!verdict.baseline) return {};
  const auto& [name, key, metrics, failure] = *verdict.baseline;
  if (metrics.empty()) return row("baseline", fmt::format("{} was not timed: {}", name, failure));
  return row("baseline", against_baseline(verdict, metric::time, verdict.timing.value) +
                             (failure.empty() ? "" : "\nits results would not pass: " + failure));
}

std::string sustained_row(const Verdict& verdict) {
  const auto time_us = metric_in(verdict.finalists.at(0).metrics, metric::sustained);
  if (!time_us) return {};
  const double change = (*time_us / verdict.timing.value) - 1;
  std::string text =
      fmt::format("{} when it runs for seconds{}: {} {} than in a burst", duration_text(*time_us),
                  verdict.objective == Objective::time ? ", at the card's power limit" : "",
                  percent_text(std::abs(change)), change < 0 ? "less" : "longer");
  if (const std::string other = against_baseline(verdict, metric::sustained, *time_us);
      !other.empty())
    text += "\n" + other;
  return row("steady", text);
}

}  // namespace

std::string baseline_rows(const Verdict& verdict) {
  return baseline_row(verdict) + sustained_row(verdict);
}

Json baseline_fields(const Verdict& verdict) {
  Json json = {
      {"baseline", nullptr},
      {metric::sustained, or_null(metric_in(verdict.finalists.at(0).metrics, metric::sustained))}};
  if (!verdict.baseline) return json;
  const auto& [name, key, metrics, failure] = *verdict.baseline;
  Json& baseline = json["baseline"] = {{"name", name}};
  for (const char* each : {metric::time, metric::sustained, metric::energy})
    baseline[each] = or_null(metric_in(metrics, each));
  baseline["noise"] =
      metrics.contains(metric::time) ? Json(metrics.at(metric::time).noise) : Json();
  baseline["error"] = failure.empty() ? Json() : Json(failure);
  return json;
}

}  // namespace tuner::report
