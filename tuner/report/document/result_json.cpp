#include "tuner/report/document/result_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/report/document/baseline_rows.hpp"
#include "tuner/report/document/check_rows.hpp"
#include "tuner/report/document/limit_fields.hpp"
#include "tuner/report/document/rule_text.hpp"

namespace tuner::report {
namespace {

Json sizes_of(const Template& kt, const Problem& problem) {
  Json json = Json::object();
  for (std::size_t at = 0; at < kt.sizes.size(); ++at) json[kt.sizes[at]] = problem.sizes[at];
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    json[kt.fixed[at].name] = value_json(problem.fixed[at]);
  return json;
}

Json device_of(const DeviceInfo& device) { return {{"name", device.name}, {"kind", device.kind}}; }

void add_space(Json& json, const search::Count& space) {
  json["space"] = space.value < 0x1p63 ? Json(std::llround(space.value)) : Json(space.value);
  json["space_is_estimate"] = !space.exact;
}

Json launches_json(const Instance& instance, const Interface& interface, const DeviceInfo& device) {
  Json json = Json::array();
  for (const LaunchFacts& launch : launches_of(instance, interface, device)) {
    json.push_back({{"kernel", launch.kernel},
                    {"grid", launch.geometry.grid},
                    {"block", launch.geometry.block},
                    {"shared_bytes", launch.geometry.shared_bytes}});
    if (device.is_cpu()) continue;
    json.back().update({{"registers", launch.compiled.registers},
                        {"spill_bytes", launch.compiled.spill_bytes},
                        {"static_shared_bytes", launch.compiled.shared_bytes},
                        {"blocks_per_sm", launch.occupancy.blocks_per_sm},
                        {"occupancy", launch.occupancy.fraction},
                        {"occupancy_limit", launch.occupancy.limited_by}});
  }
  return json;
}

// The figures are those measured at `tuned`; the launches are for `asked`.
Json best_json(const Template& kt, const DeviceInfo& device, const Verdict& verdict,
               const Problem& tuned, const Problem& asked) {
  const Evidence evidence = evidence_of(kt, tuned, verdict, device);
  const Figures& figures = evidence.figures;
  Json ties = Json::array();
  for (const Configuration& configuration : ties_of(verdict))
    ties.push_back(params_of(kt, configuration));
  Json json = {
      {"params", params_of(kt, verdict.configuration)},
      {"time_us", verdict.timing.value},
      {"noise", verdict.timing.noise},
      {"gb_per_s", figures.memory ? Json(figures.memory->achieved) : Json()},
      {"gflop_per_s", figures.compute ? Json(figures.compute->achieved) : Json()},
      {"peak_fraction", or_null(figures.peak_fraction)},
      {"launches", launches_json({kt, asked, verdict.configuration}, verdict.interface, device)},
      {"gain_over_default", or_null(figures.gain)},
      {"l2_method", verdict.l2_method},
      {"timed_on_signed", verdict.timed_on_signed},
      {"ties", ties},
      {"warnings", verdict.warnings}};
  // Only its own variant, or a query of many shapes would repeat them all for each.
  json["rule"] =
      verdict.rule ? rule_json(kt, device, rule_of(tuned, verdict), verdict.place_in_rule) : Json();
  json["place_in_rule"] = verdict.rule ? Json(verdict.place_in_rule) : Json();
  json.update(baseline_fields(verdict));
  json.update(verified_fields(kt, verdict, asked));
  json.update(limit_fields(kt, verdict, evidence));
  return json;
}

Json default_json(const Template& kt, const DeviceInfo& device, const Answer& answer) {
  const Configuration& configuration = answer.configuration;
  Json json = {{"params", params_of(kt, configuration)}};
  for (const char* unknown : {"time_us", "noise", "gb_per_s", "gflop_per_s", "peak_fraction"})
    json[unknown] = nullptr;
  json["launches"] = launches_json({kt, answer.problem, configuration}, answer.interface, device);
  return json;
}

Json profile_json(const Profile& profile) {
  return {{"starting_s", profile.starting},
          {"preparing_s", profile.preparing},
          {"searching_s", profile.searching},
          {"final_s", profile.final},
          {"compiling_s", profile.compiling},
          {"checking_s", profile.checking},
          {"timing_s", profile.timing},
          {"choosing_s", profile.choosing},
          {"storing_s", profile.storing},
          {"compiles", profile.compiles},
          {"variants_compiled", profile.variants_compiled},
          {"duplicates", profile.duplicates},
          {"restarts", profile.restarts}};
}

Json contributions_json(std::span<const Contribution> contributions) {
  Json json = Json::array();
  for (const auto& [rank, device, uuid, measured, held_final] : contributions) {
    json.push_back({{"rank", rank ? Json(*rank) : Json()},
                    {"id", device},
                    {"uuid", device == "cpu" ? Json() : Json(uuid)},
                    {"measured", measured},
                    {"held_final", held_final}});
  }
  return json;
}

Json checked_json(const Template& kt, const CheckResult& result) {
  Json json = {{"arch", result.arch}, {"sizes", sizes_of(kt, result.problem)}};
  add_space(json, result.space);
  Json& variants = json["variants"] = Json::array();
  for (const auto& [configuration, outcome, resources, occupancy, is_from_nvcc] : result.variants) {
    variants.push_back({{"params", params_of(kt, configuration)},
                        {"status", name_of(outcome.status)},
                        {"compiler", resources ? Json(is_from_nvcc ? "nvcc" : "nvrtc") : Json()},
                        {"registers", resources ? Json(resources->registers) : Json()},
                        {"spill_bytes", resources ? Json(resources->spill_bytes) : Json()},
                        {"shared_bytes", resources ? Json(resources->shared_bytes) : Json()},
                        {"occupancy", occupancy ? Json(occupancy->fraction) : Json()},
                        {"message", outcome.message}});
  }
  return json;
}

// The first problem's fields stand at the top, and those of any others in a list.
template <class Item, class Render>
Json first_and_others(const Template& kt, std::span<const Item> items, Render render) {
  Json json = {{"template", kt.name}};
  json.update(render(items.front()));
  json["other_problems"] = Json::array();
  for (const Item& item : items.subspan(1)) json["other_problems"].push_back(render(item));
  return json;
}

}  // namespace

Json run_json(const Template& kt, std::span<const TuningResult> results, double seconds) {
  Json json = {{"template", kt.name}, {"wall_s", seconds}, {"results", Json::array()}};
  for (const TuningResult& result : results) json["results"].push_back(result_json(kt, result));
  json["rules"] = Json::array();
  for (const TuningResult& result : results) {
    if (result.verdict && result.verdict->rule && result.verdict->place_in_rule == 0)
      json["rules"].push_back(
          rule_json(kt, result.device, rule_of(result.problem, *result.verdict)));
  }
  return json;
}

Json check_json(const Template& kt, std::span<const CheckResult> results) {
  return first_and_others(kt, results,
                          [&](const CheckResult& result) { return checked_json(kt, result); });
}

Json result_json(const Template& kt, const TuningResult& result) {
  Json json = {{"device", device_of(result.device)}, {"sizes", sizes_of(kt, result.problem)}};
  if (!kt.data_folders.empty() && result.problem.data) json["data"] = result.problem.data->name();
  add_space(json, result.space);
  json["measured"] = result.measured;
  json["reused"] = result.reused;
  json["best"] = result.verdict
                     ? best_json(kt, result.device, *result.verdict, result.problem, result.problem)
                     : Json();
  json["refusal"] = result.refusal.empty() ? Json() : Json(result.refusal);
  json["profile"] = profile_json(result.profile);
  json["devices"] = contributions_json(result.contributions);
  Json& variants = json["variants"] = Json::array();
  for (const Evaluation& evaluation : result.evaluations) {
    variants.push_back({{"params", params_of(kt, evaluation.configuration)},
                        {"status", name_of(evaluation.outcome.status)},
                        {"time_us", or_null(evaluation.time_us())},
                        {"message", evaluation.outcome.message}});
  }
  return json;
}

Answer answer_of(const KernelTable::Choice& choice) {
  const KernelTable::Row& row = choice.row;
  return {choice.problem, row.configuration(), row.interface(),
          row.is_default ? nullptr : row.stored.get(), choice.miss.text};
}

Answer answer_of(const StoredVerdict& stored) {
  return {stored.problem, stored.verdict.configuration, stored.verdict.interface, &stored};
}

Json answer_json(const Template& kt, const DeviceInfo& device, const Answer& answer) {
  const StoredVerdict* stored = answer.stored;
  return {{"device", device_of(device)},
          {"sizes", sizes_of(kt, answer.problem)},
          {"tuned_sizes", stored != nullptr ? sizes_of(kt, stored->problem) : Json()},
          {"miss", stored != nullptr ? Json() : Json(answer.miss)},
          {"best", stored != nullptr
                       ? best_json(kt, device, stored->verdict, stored->problem, answer.problem)
                       : default_json(kt, device, answer)}};
}

Json query_json(const Template& kt, const DeviceInfo& device, std::span<const Answer> answers) {
  return first_and_others(kt, answers,
                          [&](const Answer& answer) { return answer_json(kt, device, answer); });
}

Json devices_json(std::span<const DeviceInfo> devices) {
  Json list = Json::array();
  for (const DeviceInfo& device : devices) {
    list.push_back({{"id", device.is_cpu() ? "cpu" : std::to_string(list.size())},
                    {"name", device.name},
                    {"kind", device.kind},
                    {"arch", device.is_cpu() ? Json() : Json("sm_" + std::to_string(device.arch))},
                    {"uuid", device.is_cpu() ? Json() : Json(device.uuid)},
                    {"sm_count", device.sm_count},
                    {"memory_bytes", device.memory_bytes},
                    {"l2_bytes", device.l2_bytes},
                    {"peak_gb_per_s", or_null(peak_gb_per_s(device))}});
  }
  return {{"devices", list}};
}

}  // namespace tuner::report
