#include "tuner/report/document/limit_fields.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tuner/report/explain/ceilings.hpp"

namespace tuner::report {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json with_ceilings(Json json, const Rate& rate, const std::string& unit) {
  json["peak_" + unit] = or_null(rate.theoretical);
  json["measured_" + unit] = or_null(rate.measured);
  json["reachable_" + unit] = or_null(rate.reachable);
  return json;
}

Json accesses_json(const Counters::Accesses& accesses) {
  if (accesses.requests <= 0) return {};
  return {{"sectors_per_request", accesses.sectors / accesses.requests},
          {"coalescing", or_null(coalescing(accesses))}};
}

Json counters_json(const Counters& counters) {
  Json units = Json::object();
  for (const auto& [name, load] : counters.units) units[name] = load;
  return {{"dram_read_bytes", counters.dram_read_bytes},
          {"dram_write_bytes", counters.dram_write_bytes},
          {"local_bytes", counters.local_bytes},
          {"loads", accesses_json(counters.loads)},
          {"stores", accesses_json(counters.stores)},
          {"unit_loads", units}};
}

Json finalists_json(const Template& kt, const Verdict& verdict) {
  Json list = Json::array();
  for (const Measurement& finalist : verdict.finalists) {
    Json json = {{"params", params_of(kt, finalist.configuration)}};
    for (const auto& [name, measured] : finalist.metrics) json[name] = measured.value;
    json["noise"] = finalist[metric::time].noise;
    if (verdict.objective == Objective::energy)
      json["energy_noise"] = finalist[metric::energy].noise;
    list.push_back(std::move(json));
  }
  return list;
}

Json effects_json(const Template& kt, std::span<const ParamEffect> effects) {
  const std::array<Json, 3> edges = {Json(), "lowest", "highest"};
  Json list = Json::array();
  for (const ParamEffect& effect : effects) {
    Json values = Json::array();
    for (const auto& [value, best_us, slowdown] : effect.values) {
      values.push_back({{"value", value_json(value)},
                        {"best_time_us", or_null(best_us)},
                        {"slowdown", or_null(slowdown)}});
    }
    list.push_back({{"param", kt.params[effect.param].name},
                    {"matters", effect.matters ? Json(*effect.matters) : Json()},
                    {"slowdown", or_null(effect.slowdown)},
                    {"edge", edges.at(static_cast<std::size_t>(effect.edge))},
                    {"values", values}});
  }
  return list;
}

}  // namespace

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json value_json(const Literal& value) {
  switch (value.kind) {
    case Literal::Kind::integer:
      return value.integer;
    case Literal::Kind::boolean:
      return value.integer != 0;
    case Literal::Kind::real:
      return value.real;
    case Literal::Kind::name:
      break;
  }
  return value.text;
}

Json params_of(const Template& kt, const Configuration& configuration) {
  Json json = Json::object();
  for (std::size_t at = 0; at < configuration.size(); ++at)
    json[kt.params[at].name] = value_json(configuration[at]);
  return json;
}

Json limit_fields(const Template& kt, const Verdict& verdict, const Evidence& evidence) {
  const Figures& figures = evidence.figures;
  const Work& work = figures.work;
  const Diagnosis diagnosis = diagnose(evidence);
  const bool for_energy = verdict.objective == Objective::energy;
  Json advice = Json::array();
  for (const auto& [kind, text] : with_edges(diagnosis, kt, verdict.effects))
    advice.push_back({{"kind", kind}, {"text", text}});
  const Json bytes = {{"bytes", std::llround(work.bytes())}};
  const Json flops = {{"flops", static_cast<std::int64_t>(work.flops)},
                      {"precision", name_of(work.precision)}};
  return {
      {"memory", figures.memory ? with_ceilings(bytes, *figures.memory, "gb_per_s") : Json()},
      {"compute", figures.compute ? with_ceilings(flops, *figures.compute, "gflop_per_s") : Json()},
      {"flops_per_byte", or_null(figures.intensity)},
      {"overhead", verdict.reference_times ? Json{{"launch_us", verdict.reference_times->launch_us},
                                                  {"grid_us", verdict.reference_times->grid_us}}
                                           : Json()},
      {"bound", diagnosis.bound ? Json(name_of(*diagnosis.bound)) : Json()},
      {"bound_reason", text_or_null(diagnosis.reason)},
      {"limit_us", or_null(diagnosis.limit_us)},
      {"most_gain", or_null(diagnosis.most_gain)},
      {"above_ceiling", text_or_null(diagnosis.above_ceiling)},
      {"advice", advice},
      {"param_effects", effects_json(kt, verdict.effects)},
      {"counters", verdict.counters ? counters_json(*verdict.counters) : Json()},
      {"counters_error", text_or_null(verdict.counters_refusal)},
      {"objective", name_of(verdict.objective)},
      {"energy_j", for_energy ? Json(verdict.finalists.front()[metric::energy].value) : Json()},
      {"finalists", finalists_json(kt, verdict)}};
}

}  // namespace tuner::report
