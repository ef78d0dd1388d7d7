#include "tuner/report/reports.hpp"

namespace tuner::report {
namespace {

std::string_view invalidity_of(Status status) {
  switch (status) {
    case Status::ok:
      return "correct";
    case Status::compile_error:
      return "compile";
    case Status::timeout:
      return "timeout";
    case Status::over_limit:
      return "constraints";
    case Status::cannot_launch:
    case Status::crashed:
      return "runtime";
    case Status::wrong:
    case Status::unwritten:
    case Status::out_of_bounds:
      break;
  }
  return "correctness";
}

Json typed_values(std::span<const Macro> macros, std::span<const Literal> values) {
  Json json = Json::object();
  for (const Literal& value : values) {
    Json& field = json[macros[json.size()].name] = value.text;
    if (value.kind == Literal::Kind::real) field = value.real;
    if (value.kind == Literal::Kind::integer) field = value.integer;
    if (value.kind == Literal::Kind::boolean) field = value.integer != 0;
  }
  return json;
}

Json t4_result(const Template& kt, const Study& study, std::size_t row) {
  const Evaluation& evaluation = study.evaluations[row];
  Json measurements = Json::array();
  const auto add = [&](const char* name, const Json& value, const char* unit) {
    measurements.push_back({{"name", name}, {"value", value}, {"unit", unit}});
  };
  Json runtimes = Json::array();  // Of the samples, only their median is stored.
  if (const auto time_us = right_time_us(evaluation)) {
    runtimes.push_back(*time_us / 1000);
    add("time", runtimes[0], "ms");
  } else {
    add("status", name_of(evaluation.outcome.status), "");
    add("message", evaluation.outcome.message, "");
  }
  if (has_resources(study, evaluation)) {
    add("registers", evaluation.resources.registers, "");
    add("spill_bytes", evaluation.resources.spill_bytes, "bytes");
    add("shared_bytes", evaluation.resources.shared_bytes, "bytes");
  }
  return {{"timestamp", timestamp(study.measured_at[row])},
          {"configuration", typed_values(kt.params, evaluation.configuration)},
          {"times", {{"runtimes", runtimes}}},
          {"invalidity", invalidity_of(evaluation.outcome.status)},
          {"correctness", evaluation.outcome.ok() ? 1 : 0},
          {"measurements", measurements},
          {"objectives", Json::array({"time"})}};
}

}  // namespace

std::string t4_report(const Template& kt, const Study& study) {
  Json sizes = typed_values(kt.fixed, study.problem.fixed);
  for (std::size_t at = 0; at < kt.sizes.size(); ++at)
    sizes[kt.sizes[at]] = study.problem.sizes[at];
  Json document = {{"schema_version", "1.0.0"},
                   {"metadata",
                    {{"timeunit", "milliseconds"},
                     {"template", kt.name},
                     {"device", study.device.name},
                     {"sizes", sizes},
                     {"l2", study.l2()}}}};
  Json& results = document["results"] = Json::array();
  for (std::size_t row = 0; row < study.evaluations.size(); ++row)
    results.push_back(t4_result(kt, study, row));
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tuner::report
