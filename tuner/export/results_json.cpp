
#include "tuner/export/formats.hpp"
#include "tuner/report/document/rule_text.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/json.hpp"

namespace tuner {
namespace {

// The cache keeps floats as they are spelt. Here they are numbers, as in the other commands' JSON.
Json with_numbers(const std::string& stored, const std::vector<Macro>& macros,
                  const std::vector<Literal>& values) {
  Json json = Json::parse(stored);
  for (std::size_t at = 0; at < macros.size(); ++at) {
    if (values[at].kind == Literal::Kind::real) json[macros[at].name] = values[at].real;
  }
  return json;
}

Json params_of(const Template& kt, const Configuration& configuration) {
  return with_numbers(params_json(kt, configuration), kt.params, configuration);
}

// The numbers of each attribute that is set.
Json attributes_of(const Geometry& geometry) {
  Json json = Json::object();
  for (const launch::Attribute& attribute : launch::attributes) {
    const auto is_set = [&](const launch::Attribute& each) {
      return each.name == attribute.name && each.is_set_in(geometry);
    };
    if (std::ranges::any_of(launch::attributes, is_set))
      json[std::string(attribute.name)].push_back(geometry.*attribute.member);
  }
  return json;
}

Json launches_of(const Instance& instance, const Interface& interface, const DeviceInfo& device) {
  Json json = Json::array();
  const Plan plan = Planner(instance, interface, device).plan(Planner::EmptyGrid::skip);
  for (const Plan::Launch& launch : plan.launches) {
    json.push_back({{"kernel", instance.expand(instance.kt.launches[launch.line].kernel.text)},
                    {"grid", launch.geometry.grid},
                    {"block", launch.geometry.block},
                    {"shared_bytes", launch.geometry.shared_bytes},
                    {"stream", launch.geometry.stream},
                    {"cooperative", launch.geometry.cooperative != 0},
                    {"repeat", launch.count},
                    {"attributes", attributes_of(launch.geometry)}});
  }
  return json;
}

Json problem_of(const Template& kt, const Problem& problem) {
  return with_numbers(problem_json(kt, problem), kt.fixed, problem.fixed);
}

Json result_of(const KernelTable& table, const KernelTable::Choice& answer) {
  const Template& kt = table.kt();
  const DeviceInfo& info = table.device();
  const KernelTable::Row& chosen = answer.row;
  const Verdict& verdict = chosen.stored->verdict;
  const Instance instance{kt, answer.problem, chosen.configuration()};
  const auto if_tuned = [&](const Json& value) { return chosen.is_default ? Json() : value; };
  return {{"device",
           {{"name", info.name},
            {"kind", info.kind},
            {"arch", info.arch},
            {"sm_count", info.sm_count},
            {"key", table.record().key}}},
          {"sizes", problem_of(kt, answer.problem)},
          {"tuned_sizes", if_tuned(problem_of(kt, chosen.stored->problem))},
          {"miss", chosen.is_default ? Json(answer.miss.text) : Json()},
          {"params", params_of(kt, chosen.configuration())},
          {"default_params", params_of(kt, verdict.by_default.configuration)},
          {"flags", compiler_flags(instance, info)},
          {"time_us", if_tuned(verdict.timing.value)},
          {"noise", if_tuned(verdict.timing.noise)},
          {"l2_method", verdict.l2_method},
          {"toolchain", verdict.toolchain},
          {"tuned_size_only", !chosen.any_size},
          {"range", chosen.any_size ? range_json(kt, chosen.checked_range()) : Json()},
          {"launches", launches_of(instance, chosen.interface(), info)}};
}

}  // namespace

std::string results_json(const Export& exported) {
  Json json = {{"template", exported.kt.name}, {"source_key", exported.source_key}};
  for (const Export::Device& device : exported.devices) {
    for (const KernelTable::Choice& answer : device.answers)
      json["results"].push_back(result_of(device.table, answer));
    for (const StoredRule& rule : device.table.rules()) {
      const auto is_of_it = [&](const StoredVerdict& each) {
        return each.verdict.rule && each.verdict.rule->made_at == rule.rule->made_at;
      };
      if (std::ranges::any_of(device.verdicts, is_of_it))
        json["rules"].push_back(report::rule_json(exported.kt, device.table.device(), rule));
    }
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tuner
