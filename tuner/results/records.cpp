#include "tuner/results/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "storage/faults.hpp"
#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/arrays/given_reference.hpp"
#include "tuner/language/key.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/json.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json object_from(const std::string& text) {
  Json json = Json::parse(text, nullptr, false);
  return json.is_object() ? json : Json::object();
}

// Floats stay text: 0.5 and 0.5f are different code.
Json json_of(const Literal& value) {
  if (value.kind == Literal::Kind::integer) return value.integer;
  if (value.kind == Literal::Kind::boolean) return value.integer != 0;
  return value.text;
}

Literal literal_from(const Json& json, const Macro& macro) {
  if (json.is_number_integer()) {
    const auto integer = json.get<std::int64_t>();
    const std::string digits = std::to_string(integer);
    if (integer >= 0)
      return {Literal::Kind::integer, digits, integer, static_cast<double>(integer)};
  }
  return stored_literal(macro, json.is_string() ? json.get<std::string>() : json.dump());
}

// Names each number of a DeviceInfo, for both directions.
template <class Info, class Visitor>
void visit_numbers(Info& device, Visitor visit) {
  visit("arch", device.arch);
  visit("sm_count", device.sm_count);
  visit("memory_bytes", device.memory_bytes);
  visit("l2_bytes", device.l2_bytes);
  visit("clock_khz", device.clock_khz);
  visit("memory_clock_khz", device.memory_clock_khz);
  visit("memory_bus_bits", device.memory_bus_bits);
  visit("shared_bytes_per_block", device.shared_bytes_per_block);
  visit("shared_bytes_per_sm", device.shared_bytes_per_sm);
  visit("reserved_shared_bytes", device.reserved_shared_bytes);
  visit("registers_per_sm", device.registers_per_sm);
  visit("registers_per_block", device.registers_per_block);
  visit("threads_per_sm", device.threads_per_sm);
  visit("threads_per_block", device.threads_per_block);
  visit("max_block", device.max_block);
  visit("max_grid", device.max_grid);
}

}  // namespace

Literal stored_literal(const Macro& macro, const std::string& text) {
  const auto listed = std::ranges::find(macro.values, text, &Literal::text);
  return listed != macro.values.end() ? *listed : parse_values(text, "the cache").at(0);
}

storage::Device to_record(const DeviceInfo& device) {
  Json properties = {{"kind", device.kind}};
  visit_numbers(device, [&](const char* name, const auto& value) { properties[name] = value; });
  // Drivers keep back different amounts of the same card's memory.
  const std::int64_t gibibytes = (device.memory_bytes + (1 << 29)) >> 30;
  const std::string key = device.is_cpu()
                              ? fmt::format("{}, {} cores", device.name, device.sm_count)
                              : fmt::format("{}, sm_{}, {} SMs, {} GiB", device.name, device.arch,
                                            device.sm_count, gibibytes);
  return {key, device.name, text_of(properties)};
}

DeviceInfo device_from(const storage::Device& record) {
  const Json properties = object_from(record.properties);
  DeviceInfo device{.name = record.name, .kind = properties.value("kind", "cuda")};
  visit_numbers(device,
                [&](const char* name, auto& value) { value = properties.value(name, value); });
  return device;
}

storage::Source to_record(const Template& kt) {
  std::error_code no_such_file;
  const std::filesystem::path real_path = std::filesystem::canonical(kt.path, no_such_file);
  storage::Source source{kt.name, source_key(kt), no_such_file ? kt.path : real_path.string()};
  for (const SourceFile& file : kt.files) source.files.push_back({file.name, file.text});
  return source;
}

Template template_from(const storage::Source& record) {
  std::vector<SourceFile> files;
  files.reserve(record.files.size());
  for (const storage::File& file : record.files) files.push_back({file.name, file.contents});
  return parse_stored(files);
}

std::string params_json(const Template& kt, const Configuration& configuration) {
  Json json = Json::object();
  for (const Macro& param : kt.params) json[param.name] = json_of(configuration.at(json.size()));
  return text_of(json);
}

std::optional<Configuration> configuration_from(const Template& kt, const std::string& json,
                                                const Configuration* fallback) {
  const Json params = object_from(json);
  Configuration configuration;
  configuration.reserve(kt.params.size());
  for (const Macro& param : kt.params) {
    const auto found = params.find(param.name);
    if (found == params.end() && fallback == nullptr) return std::nullopt;
    configuration.push_back(found != params.end() ? literal_from(*found, param)
                                                  : fallback->at(configuration.size()));
  }
  return configuration;
}

std::string problem_json(const Template& kt, const Problem& problem) {
  Json json = Json::object();
  for (std::size_t at = 0; at < kt.sizes.size(); ++at) json[kt.sizes[at]] = problem.sizes.at(at);
  for (std::size_t at = 0; at < kt.fixed.size(); ++at)
    json[kt.fixed[at].name] = json_of(problem.fixed.at(at));
  return text_of(json);
}

std::optional<Problem> problem_from(const Template& kt, const std::string& json) {
  const Json names = object_from(json);
  Problem problem;
  for (const std::string& size : kt.sizes) {
    if (!names.contains(size) || !names[size].is_number_integer()) return std::nullopt;
    problem.sizes.push_back(names[size].get<std::int64_t>());
  }
  for (const Macro& fixed : kt.fixed) {
    if (!names.contains(fixed.name)) return std::nullopt;
    problem.fixed.push_back(literal_from(names[fixed.name], fixed));
  }
  return problem;
}

std::string method_json(const Template& kt, bool cold_l2, const Configuration& defaults,
                        const DataSet* data) {
  Json json = {{"l2", cold_l2 ? "cold" : "warm"}};
  for (const std::size_t param : oracle_params(kt)) {
    json["oracle"][kt.params[param].name] = json_of(defaults.at(param));
  }
  if (!kt.given_digest.empty()) json["arrays"] = kt.given_digest;
  if (kt.given_reference) json["reference"] = kt.given_reference->key;
  if (data == nullptr) return text_of(json);
  if (!data->name().empty()) json["data"] = data->digest(kt);
  if (const std::string stamp = kt.reference_is_on_host() ? libraries_stamp(kt) : "";
      !stamp.empty())
    json["libraries"] = stamp;
  return text_of(json);
}

bool is_cold(const storage::Task& task) { return object_from(task.method)["l2"] == "cold"; }

bool has_given_arrays(const storage::Task& task) {
  return object_from(task.method).contains("arrays");
}

std::string reference_key_of(const storage::Task& task) {
  return object_from(task.method).value("reference", "");
}

std::string data_digest_of(const storage::Task& task) {
  return object_from(task.method).value("data", "");
}

std::string data_set_of(const storage::Measurement& record) {
  return object_from(record.details).value("data_set", "");
}

std::string method_without_arrays(const std::string& method) {
  Json json = object_from(method);
  json.erase("arrays");
  json.erase("reference");
  json.erase("data");
  json.erase("libraries");
  return text_of(json);
}

storage::Measurement to_record(const Template& kt, const Evaluation& evaluation,
                               const std::string& toolchain) {
  Json details = Json::object();
  if (!evaluation.run_digest.empty()) {
    details = {{"registers", evaluation.resources.registers},
               {"spill_bytes", evaluation.resources.spill_bytes},
               {"shared_bytes", evaluation.resources.shared_bytes},
               {"run", evaluation.run_digest}};
  }
  details[storage::checks_key] = current_checks;
  if (const auto lines = size_requirements(kt); !lines.empty())
    details[storage::requires_key] = fmt::format("{:016x}", hash64(join(lines, " ")));
  if (evaluation.size_requirements)
    details[storage::other_size_key] = *evaluation.size_requirements;
  if (!evaluation.data_set.empty()) details["data_set"] = evaluation.data_set;
  return {.params = params_json(kt, evaluation.configuration),
          .status = std::string(name_of(evaluation.outcome.status)),
          .message = evaluation.outcome.message,
          .time_us = evaluation.search_us,
          .final_us = evaluation.final_us,
          .limit_s = evaluation.outcome.exceeded_limit_s,
          .toolchain = toolchain,
          .details = text_of(details)};
}

std::optional<Evaluation> evaluation_from(const Template& kt, const storage::Measurement& record) {
  const auto status = status_named(record.status);
  auto configuration = configuration_from(kt, record.params);
  if (!status || !configuration || (status == Status::ok && !record.time_us)) return std::nullopt;
  const Json details = object_from(record.details);
  std::optional<std::vector<std::string>> requirements;
  if (details.contains(storage::other_size_key)) {
    requirements = size_requirements(kt);
    // The size at which it failed may be ruled out by now.
    if (details[storage::other_size_key] != Json(*requirements)) return std::nullopt;
  }
  const auto number = [&](const char* name) { return details.value(name, std::int64_t{0}); };
  return Evaluation{
      .configuration = std::move(*configuration),
      .outcome = {*status, record.message, false, record.limit_s},
      .search_us = record.time_us,
      .final_us = record.final_us,
      .resources = {number("registers"), number("spill_bytes"), number("shared_bytes")},
      .run_digest = details.value("run", ""),
      .size_requirements = std::move(requirements),
      .data_set = details.value("data_set", "")};
}

}  // namespace tuner
