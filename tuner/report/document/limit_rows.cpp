#include "tuner/report/document/limit_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/problems.hpp"
#include "tuner/language/varied_params.hpp"
#include "tuner/report/explain/ceilings.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner::report {
namespace {

std::string rate_sum(const Rate& rate, std::string_view unit, const std::string& work,
                     double time_us) {
  std::vector<std::string> shares;
  for (const auto& [name, ceiling] :
       {std::pair("theoretical", rate.theoretical), {"measured", rate.measured}}) {
    if (!ceiling) continue;
    shares.push_back(fmt::format("{} of the {} {}", percent_text(rate.achieved / *ceiling), name,
                                 rate_text(*ceiling)));
  }
  return fmt::format("{} / {} = {} {}{}{}", work, duration_text(time_us), rate_text(rate.achieved),
                     unit, shares.empty() ? "" : ": ", join(shares, ", "));
}

std::string intensity_text(const Figures& figures) {
  std::string text = rate_text(*figures.intensity) + " flops for each byte";
  if (figures.memory->measured && figures.compute->measured) {
    text += fmt::format("; arithmetic becomes the limit at {}",
                        rate_text(*figures.compute->measured / *figures.memory->measured));
  }
  return text;
}

std::string gain_text(const Diagnosis& diagnosis) {
  const double gain = *diagnosis.most_gain;
  if (gain < 1.005) return "nothing: it is at the limit for this size";
  if (diagnosis.at_limit())
    return fmt::format("about {}: it is at the limit for this size", percent_text(gain - 1));
  return fmt::format("at most {}: it reaches {} of the limit for this size", factor_text(gain),
                     percent_text(1 / gain));
}

std::string access_text(std::string_view name, const Counters::Accesses& accesses) {
  std::string text =
      fmt::format("{} touch {:.1f} sectors a request", name, accesses.sectors / accesses.requests);
  if (const auto used = coalescing(accesses))
    text += fmt::format(" and use {} of them", percent_text(*used));
  return text;
}

}  // namespace

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("  {:<9}{}\n", label, replace_all(std::string(text), "\n", "\n           "));
}

std::string params_text(const Template& kt, const Configuration& configuration) {
  const std::string text = varied_params(kt, configuration);
  return configuration.empty() ? "(no params)" : text.empty() ? "(the only configuration)" : text;
}

std::string limit_rows(const Evidence& evidence, const Diagnosis& diagnosis) {
  const Figures& figures = evidence.figures;
  std::string rows;
  if (figures.memory) {
    rows += row("memory", rate_sum(*figures.memory, "GB/s", bytes_text(figures.work.bytes()),
                                   figures.time_us));
  }
  if (figures.compute) {
    rows += row("compute", rate_sum(*figures.compute,
                                    fmt::format("GFLOP/s in {}", name_of(figures.work.precision)),
                                    quantity_text(figures.work.flops, "FLOP"), figures.time_us) +
                               (figures.intensity ? "\n" + intensity_text(figures) : ""));
  }
  if (!diagnosis.above_ceiling.empty()) rows += row("too good", diagnosis.above_ceiling);
  if (!diagnosis.reason.empty()) rows += row("bound", diagnosis.reason);
  if (diagnosis.most_gain) rows += row("to gain", gain_text(diagnosis));
  return rows;
}

std::string counter_rows(const Evidence& evidence, const Verdict& verdict) {
  if (!verdict.counters_refusal.empty())
    return row("counters", "not read: " + verdict.counters_refusal);
  if (!verdict.counters) return {};
  const Counters& counters = *verdict.counters;
  std::string text =
      fmt::format("DRAM reads {} and writes {}", bytes_text(counters.dram_read_bytes),
                  bytes_text(counters.dram_write_bytes));
  if (const double declared = evidence.figures.work.bytes(); declared > 0) {
    text +=
        fmt::format(", {} the declared {}",
                    factor_text((counters.dram_read_bytes + counters.dram_write_bytes) / declared),
                    bytes_text(declared));
  }
  if (counters.local_bytes > 0)
    text += fmt::format("; local memory moves {}", bytes_text(counters.local_bytes));
  std::vector<std::string> accesses;
  if (counters.loads.requests > 0) accesses.push_back(access_text("loads", counters.loads));
  if (counters.stores.requests > 0) accesses.push_back(access_text("stores", counters.stores));
  if (!accesses.empty()) text += "\n" + join(accesses, "; ");
  std::vector<std::string> busy;
  for (const auto& [name, load] : counters.units) {
    if (load >= 0.1) busy.push_back(name + " " + percent_text(load));
  }
  if (!busy.empty()) text += "\nunits in use: " + join(busy, ", ");
  return row("counters", text);
}

std::string energy_rows(const Template& kt, const Verdict& verdict) {
  if (verdict.objective != Objective::energy) return {};
  const Measurement fastest = std::ranges::min(
      verdict.finalists, {}, [](const Measurement& each) { return each[metric::time].value; });
  const auto ratio = [&](const char* name) {
    return verdict.finalists.front()[name].value / fastest[name].value;
  };
  std::string text =
      fastest[metric::time].ties_with(verdict.timing)
          ? "it costs no time: no finalist is clearly faster"
          : fmt::format("it saves {} of the fastest finalist's energy, and takes {} longer",
                        percent_text(1 - ratio(metric::energy)),
                        percent_text(ratio(metric::time) - 1));
  for (const Measurement& each : verdict.finalists) {
    text += fmt::format("\n{:>7} ± {:.1f}%  {:>8}  {:3.0f} W  {}",
                        quantity_text(each[metric::energy].value, "J"),
                        100 * each[metric::energy].noise, duration_text(each[metric::time].value),
                        each[metric::power].value, params_text(kt, each.configuration));
  }
  return row("energy", text);
}

std::string effect_rows(const Template& kt, const DeviceInfo& device,
                        std::span<const ParamEffect> effects) {
  std::vector<std::string> strong;
  std::vector<std::string> weak;
  std::vector<std::string> pinned;
  std::vector<std::string> unclear;
  const auto works = [](const ParamEffect::Value& tried) { return tried.best_us.has_value(); };
  for (const ParamEffect& effect : effects) {
    const std::string& name = kt.params[effect.param].name;
    if (effect.matters.value_or(false)) {
      strong.push_back(fmt::format("{} ({}{})", name, strong.empty() ? "up to " : "",
                                   factor_text(*effect.slowdown)));
    } else if (std::ranges::count_if(effect.values, works) == 1) {
      pinned.push_back(name);
    } else {
      (effect.matters ? weak : unclear).push_back(name);
    }
  }
  std::vector<std::string> parts;
  if (!strong.empty())
    parts.push_back(join(strong, ", ") + (strong.size() == 1 ? " matters" : " matter"));
  if (!weak.empty() && device.is_cpu()) {
    parts.push_back("no effect of " + join(weak, ", ") + " stands out from the CPU's noise");
  } else if (!weak.empty()) {
    parts.push_back(join(weak, ", ") + (weak.size() == 1 ? " hardly matters" : " hardly matter"));
  }
  if (!pinned.empty())
    parts.push_back("all tries with another " + join(pinned, " or ") + " failed");
  if (!unclear.empty()) parts.push_back("too little was measured to judge " + join(unclear, ", "));
  return parts.empty() ? "" : row("params", join(parts, "; "));
}

std::string advice_rows(const Template& kt, const Diagnosis& diagnosis,
                        std::span<const ParamEffect> effects) {
  std::string rows;
  for (const Advice& advice : with_edges(diagnosis, kt, effects))
    rows += row("advice", advice.text);
  return rows;
}

}  // namespace tuner::report
