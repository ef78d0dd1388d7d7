#include "tuner/report/document/rule_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/language/problems.hpp"
#include "tuner/report/document/limit_fields.hpp"
#include "tuner/report/document/limit_rows.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner::report {
namespace {

using Cells = std::vector<std::string>;

std::string aligned(const std::vector<Cells>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Cells& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at)
      widths[at] = std::max(widths[at], line[at].size());
  }
  std::string text;
  for (const Cells& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at)
      text += fmt::format("  {:<{}}", line[at], widths[at]);
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

// Those that are the same in all would only make the table wide.
std::vector<std::size_t> varied_params(const Template& kt,
                                       const std::vector<const Configuration*>& all) {
  std::vector<std::size_t> params;
  for (std::size_t param = 0; param < kt.params.size(); ++param) {
    const auto differs = [&](const Configuration* each) {
      return (*each)[param] != (*all.front())[param];
    };
    if (kt.params[param].values.size() > 1 || std::ranges::any_of(all, differs))
      params.push_back(param);
  }
  return params;
}

std::string where_text(const Template& kt, const Rule& rule, const Rule::Variant& variant,
                       const Region& region) {
  if (!variant.is_for_misaligned) return region_text(kt, region, rule.bounds);
  return fmt::format("pointers aligned to only {}", count_of(variant.alignment, "byte"));
}

std::string variants_table(const Template& kt, const StoredRule& stored) {
  const Rule& rule = *stored.rule;
  std::vector<const Configuration*> all;
  all.reserve(rule.variants.size());
  for (const Rule::Variant& variant : rule.variants) all.push_back(&variant.configuration);
  const std::vector<std::size_t> params = varied_params(kt, all);
  std::vector<Cells> lines = {{"variant"}};
  for (const std::size_t param : params) lines.front().push_back(kt.params[param].name);
  lines.front().insert(lines.front().end(), {"gain", "where"});
  for (std::size_t at = 0; const Rule::Variant& variant : rule.variants) {
    Cells line = {std::to_string(at + 1)};
    for (const std::size_t param : params) line.push_back(variant.configuration[param].text);
    line.push_back(variant.gain ? factor_text(*variant.gain) : "");
    for (const Region& region : variant.regions) {
      line.push_back(stored.serves[at] ? where_text(kt, rule, variant, region)
                                       : "withdrawn: tune it again");
      lines.push_back(std::exchange(line, Cells(line.size() - 1)));
      if (!stored.serves[at]) break;
    }
    ++at;
  }
  return aligned(lines);
}

std::string loss_rows(const Template& kt, const StoredRule& stored) {
  const Rule::Loss& loss = stored.rule->loss;
  if (loss.shapes == 0) return row("loss", "not measured, for want of budget or of other shapes");
  const std::string shapes = count_of(loss.shapes, "shape");
  return row("loss", fmt::format("{:.1f}% on average and {:.1f}% at worst, at {}\non {}, against "
                                 "the best of about {} at each",
                                 100 * loss.mean, 100 * loss.worst,
                                 describe(kt, Problem{loss.worst_at, stored.fixed}),
                                 loss.are_unseen ? shapes + " that played no part in the choice"
                                                 : "the " + shapes + " themselves, timed again",
                                 count_of(loss.configurations, "configuration")));
}

Json region_json(const Template& kt, const Region& region) {
  Json json = Json::object();
  for (std::size_t size = 0; size < region.size(); ++size) {
    const auto& [least, most, multiple, not_multiples] = region[size];
    if (region[size] == launch::SizeBounds{}) continue;
    json[kt.sizes[size]] = {{"least", least},
                            {"most", most},
                            {"multiple_of", multiple},
                            {"not_multiple_of", excluded_divisors(region[size])}};
  }
  return json;
}

}  // namespace

StoredRule rule_of(const Problem& problem, const Verdict& verdict) {
  return {verdict.rule, problem.fixed, std::vector(verdict.rule->variants.size(), true)};
}

std::string rule_text(const Template& kt, const DeviceInfo& device, const StoredRule& stored) {
  const Rule& rule = *stored.rule;
  std::string sizes = bounds_text(kt, rule.bounds);
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    sizes += fmt::format(" {}={}", kt.fixed[at].name, stored.fixed[at].text);
  std::string text =
      fmt::format("rule: {} for {}", count_of(std::ssize(rule.variants), "variant"), sizes);
  if (rule.loss.gain) text += ", " + factor_text(*rule.loss.gain) + " the default's speed";
  text += "\n" + variants_table(kt, stored);
  text += row("for",
              fmt::format("{} on {}, chosen on {}{}", kt.name,
                          device.is_cpu() ? "the CPU" : device.name, count_of(rule.shapes, "shape"),
                          device.is_cpu() ? "; these are not a GPU's times" : ""));
  text += loss_rows(kt, stored);
  for (const std::string& warning : rule.warnings) text += row("warning", warning);
  return text;
}

Json rule_json(const Template& kt, const DeviceInfo& device, const StoredRule& stored,
               std::optional<std::size_t> only_variant) {
  const Rule& rule = *stored.rule;
  const Rule::Loss& loss = rule.loss;
  Json json = {{"device", {{"name", device.name}, {"kind", device.kind}}},
               {"sizes", region_json(kt, rule.bounds)},
               {"fixed", Json::object()},
               {"shapes", rule.shapes},
               {"gain_over_default", or_null(loss.gain)},
               {"loss", nullptr},
               {"warnings", rule.warnings}};
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    json["fixed"][kt.fixed[at].name] = value_json(stored.fixed[at]);
  if (loss.shapes != 0) {
    json["loss"] = {{"mean", loss.mean},
                    {"worst", loss.worst},
                    {"shapes", loss.shapes},
                    {"held_out", loss.are_unseen},
                    {"configurations", loss.configurations}};
    for (std::size_t size = 0; size < kt.sizes.size(); ++size)
      json["loss"]["worst_at"][kt.sizes[size]] = loss.worst_at[size];
  }
  for (std::size_t at = 0; at < rule.variants.size(); ++at) {
    if (at != only_variant.value_or(at)) continue;
    const Rule::Variant& variant = rule.variants[at];
    Json regions = Json::array();
    for (const Region& region : variant.regions)
      regions.push_back(
          {{"text", where_text(kt, rule, variant, region)}, {"sizes", region_json(kt, region)}});
    json["variants"].push_back({{"params", params_of(kt, variant.configuration)},
                                {"regions", regions},
                                {"alignment", variant.alignment},
                                {"for_misaligned", variant.is_for_misaligned},
                                {"gain_over_default", or_null(variant.gain)},
                                {"withdrawn", !stored.serves[at]}});
  }
  return json;
}

std::string rule_row(const Template& kt, const Verdict& verdict) {
  if (!verdict.rule) return {};
  const Rule& rule = *verdict.rule;
  std::string text = fmt::format("variant {} of {} for {}, which serves", verdict.place_in_rule + 1,
                                 rule.variants.size(), bounds_text(kt, rule.bounds));
  for (const Region& region : verdict.rule_variant().regions)
    text += "\n" + where_text(kt, rule, verdict.rule_variant(), region);
  return row("rule", text);
}

std::string sizes_text(const Template& kt, std::span<const TuningResult> results) {
  const auto is_single = [](const TuningResult& each) {
    return !each.verdict || !each.verdict->rule;
  };
  if (results.size() < 2 || !std::ranges::all_of(results, is_single)) return {};
  const bool has_devices = results.front().device.name != results.back().device.name;
  std::vector<Cells> lines = {{"for", "time", "gain", "winner"}};
  for (const TuningResult& result : results) {
    Cells& line = lines.emplace_back(Cells{describe(kt, result.problem), "", "", "none"});
    if (has_devices) line[0] += " on " + result.device.name;
    if (!result.verdict) continue;
    const Verdict& verdict = *result.verdict;
    line[1] = duration_text(verdict.timing.value);
    if (verdict.by_default.timing)
      line[2] = factor_text(verdict.by_default.timing->value / verdict.timing.value);
    line[3] = params_text(kt, verdict.configuration);
  }
  return "in all:\n" + aligned(lines);
}

}  // namespace tuner::report
