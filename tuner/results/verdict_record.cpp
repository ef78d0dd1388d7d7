#include <algorithm>
#include <nlohmann/json.hpp>

#include <bit>
#include "tuner/results/records.hpp"

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& target, const std::optional<Value>& value) {
    target = value ? json(*value) : json();
  }
  static void from_json(const json& source, std::optional<Value>& value) {
    value = source.is_null() ? std::nullopt : std::optional(source.get<Value>());
  }
};

namespace tuner::launch {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeBounds, least, most, multiple, not_multiples)
}

namespace tuner {

using Document = nlohmann::json;

// The names of these fields are part of the cache's format.
void to_json(Document& json, const Metric& time) {
  json = {{metric::time, time.value}, {"noise", time.noise}, {"samples", time.samples}};
}
void from_json(const Document& json, Metric& time) {
  time = {json.at(metric::time), json.at("noise"), json.at("samples")};
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeRange, least, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rule::Loss, shapes, are_unseen, configurations, mean, worst,
                                   worst_at, gain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict::Baseline, name, key, metrics, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict::CheckedData, name, digest, applies)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueLayout::Part, offset, bytes, scalar)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueLayout, bytes, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProbedType, name, bytes, pointee_bytes, is_enum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompiledKernel, symbol, identity, registers, spill_bytes,
                                   shared_bytes, barriers, max_threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interface::Kernel, compiled, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interface::Symbol, name, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interface, kernels, symbols, buffers, values, sized_types)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReferenceTimes, launch_us, grid_us, memory_us, narrow_us,
                                   gb_per_s, gflop_per_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counters::Accesses, requests, sectors, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counters::Unit, name, load)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Counters, dram_read_bytes, dram_write_bytes, loads,
                                                stores, local_bytes, instructions, units)
NLOHMANN_JSON_SERIALIZE_ENUM(ParamEffect::Edge, {{ParamEffect::Edge::none, nullptr},
                                                 {ParamEffect::Edge::lowest, "lowest"},
                                                 {ParamEffect::Edge::highest, "highest"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ceilings, read_gb_per_s, write_gb_per_s, copy_gb_per_s,
                                   l2_gb_per_s, gflop_per_s, launch_us, block_ns, toolchain,
                                   warning)

namespace {

Document stored_effect(const Template& kt, const ParamEffect& effect) {
  Document values = Document::array();
  for (const auto& [value, best_us, slowdown] : effect.values)
    values.push_back(Document::array({value.text, best_us, slowdown}));
  return {{"param", kt.params[effect.param].name},
          {"values", values},
          {"slowdown", effect.slowdown},
          {"matters", effect.matters},
          {"edge", effect.edge}};
}

std::optional<SizeRange> range_from(const Template& kt, const Document& owner) {
  auto range = owner.value("range", Document()).get<std::optional<SizeRange>>();
  const auto fits = [&](const SizeRange::Sizes& sizes) { return sizes.size() == kt.sizes.size(); };
  if (range && !(fits(range->least) && std::ranges::all_of(range->most, fits)))
    throw std::length_error("its range does not match its sizes");
  return range;
}

// A launcher writes where these say.
ValueLayouts layouts_from(const Template& kt, const Document& details, const Interface& interface) {
  auto layouts = details.value("layouts", ValueLayouts(kt.values.size()));
  for (std::size_t at = 0; at < kt.values.size(); ++at) {
    const Value& value = kt.values[at];
    const ValueLayout& layout = layouts.at(at);
    if (layout.bytes.empty() && (value.origin != Value::Origin::launcher || value.descriptor))
      continue;
    const auto is_inside = [&](const ValueLayout::Part& part) {
      return part.bytes <= layout.bytes.size() && part.offset <= layout.bytes.size() - part.bytes;
    };
    if (std::ssize(layout.bytes) != interface.values.at(at).bytes ||
        layout.parts.size() != value.parts.size() || !std::ranges::all_of(layout.parts, is_inside))
      throw std::length_error("a layout does not match its value");
  }
  return layouts;
}

ParamEffect effect_from(const Template& kt, const Document& json) {
  const auto param =
      std::ranges::find(kt.params, json.at("param").get<std::string>(), &Macro::name);
  ParamEffect effect{static_cast<std::size_t>(param - kt.params.begin())};
  for (const Document& value : json.at("values")) {
    effect.values.push_back(
        {stored_literal(kt.params.at(effect.param), value.at(0).get<std::string>()),
         value.at(1).get<std::optional<double>>(), value.at(2).get<std::optional<double>>()});
  }
  if (effect.values.size() < 2) throw std::length_error("a param's effect lacks its values");
  json.at("slowdown").get_to(effect.slowdown);
  json.at("matters").get_to(effect.matters);
  json.at("edge").get_to(effect.edge);
  return effect;
}

Document stored_rule(const Template& kt, const Rule& rule) {
  Document json = {{"bounds", rule.bounds},   {"signature", rule.signature},
                   {"made_at", rule.made_at}, {"shapes", rule.shapes},
                   {"loss", rule.loss},       {"warnings", rule.warnings}};
  for (const Rule::Variant& variant : rule.variants) {
    json["variants"].push_back({{"params", Document::parse(params_json(kt, variant.configuration))},
                                {"regions", variant.regions},
                                {"is_for_misaligned", variant.is_for_misaligned},
                                {"alignment", variant.alignment},
                                {"gain", variant.gain}});
  }
  return json;
}

// A launcher indexes and divides by these.
Rule rule_from(const Template& kt, const Document& json) {
  Rule rule{json.at("bounds"), json.at("signature"), json.at("made_at"), {},
            json.at("shapes"), json.at("loss"),      json.at("warnings")};
  const auto fits = [&](const Region& region) {
    return !region.empty() && region.size() == kt.sizes.size() &&
           std::ranges::all_of(region, [](const launch::SizeBounds& bounds) {
             return bounds.multiple > 0 && std::ranges::min(bounds.not_multiples) >= 0 &&
                    bounds.least >= 0;
           });
  };
  for (const Document& each : json.at("variants")) {
    rule.variants.push_back({configuration_from(kt, each.at("params").dump()).value(),
                             each.at("regions"), each.at("is_for_misaligned"), each.at("alignment"),
                             each.at("gain").get<std::optional<double>>()});
    const Rule::Variant& variant = rule.variants.back();
    if (!fits(rule.bounds) || !std::ranges::all_of(variant.regions, fits) ||
        !std::has_single_bit(variant.alignment) || variant.alignment > launch::texture_alignment ||
        (rule.loss.shapes != 0 && rule.loss.worst_at.size() != kt.sizes.size()))
      throw std::length_error("its rule does not match its sizes");
  }
  return rule;
}

}  // namespace

std::string ceilings_json(const Ceilings& ceilings) {
  return Document(ceilings).dump(-1, ' ', false, Document::error_handler_t::replace);
}

std::optional<Ceilings> ceilings_from(const storage::Device& record) try {
  if (record.ceilings.empty()) return std::nullopt;
  return Document::parse(record.ceilings).get<Ceilings>();
} catch (const Document::exception&) {
  return std::nullopt;  // They are cheap to measure again.
}

storage::Verdict to_record(const Template& kt, const Verdict& verdict) {
  const auto params = [&](const Configuration& configuration) {
    return Document::parse(params_json(kt, configuration));
  };
  const Verdict::Default& by_default = verdict.by_default;
  Document details = {{"timing", verdict.timing},
                      {"l2_method", verdict.l2_method},
                      {"checks", verdict.checks},
                      {"worst_ulps", verdict.worst_ulps},
                      {"worst_error", verdict.worst_error},
                      {"range", verdict.range},
                      {"data_sets", verdict.data_sets},
                      {"interface", verdict.interface},
                      {"right_at_other_sizes", verdict.right_at_other_sizes},
                      {"in_template_lists", verdict.in_template_lists},
                      {"size_requirements", verdict.size_requirements},
                      {"warnings", verdict.warnings},
                      {"default",
                       {{"params", params(by_default.configuration)},
                        {"timing", by_default.timing ? Document(*by_default.timing) : Document()},
                        {"interface", by_default.interface},
                        {"range", by_default.range},
                        {"right_at_other_sizes", by_default.right_at_other_sizes}}}};
  for (const char* list : {"fills", "verified_at", "finalists", "effects"})
    details[list] = Document::array();
  for (const auto& [bytes, type] : verdict.fills) {
    details["fills"].push_back(
        {{"bytes", std::vector<std::uint8_t>(bytes.begin(), bytes.end())}, {"type", type}});
  }
  for (const Problem& problem : verdict.verified_at) {
    details["verified_at"].push_back(Document::parse(problem_json(kt, problem)));
  }
  for (const Measurement& finalist : verdict.finalists) {
    details["finalists"].push_back(
        {{"params", params(finalist.configuration)}, {"timing", finalist[metric::time]}});
    if (finalist.metrics.contains(metric::sustained))
      details["finalists"].back()["sustained"] = finalist[metric::sustained];
    if (verdict.objective != Objective::energy) continue;
    details["energies"].push_back({{"joules", finalist[metric::energy].value},
                                   {"watts", finalist[metric::power].value},
                                   {"noise", finalist[metric::energy].noise}});
  }
  for (const ParamEffect& effect : verdict.effects)
    details["effects"].push_back(stored_effect(kt, effect));
  if (verdict.objective == Objective::sustained) details["objective"] = name_of(verdict.objective);
  if (verdict.timed_on_signed) details["timed_on_signed"] = true;
  if (verdict.baseline) details["baseline"] = *verdict.baseline;
  if (!verdict.reference_key.empty())
    details["reference"] = {{"name", verdict.reference_name}, {"key", verdict.reference_key}};
  if (!verdict.checked_data.empty()) details["checked_data"] = verdict.checked_data;
  if (verdict.reference_times) details["yardsticks"] = *verdict.reference_times;
  if (!verdict.layouts.empty()) details["layouts"] = verdict.layouts;
  if (verdict.counters) details["counters"] = *verdict.counters;
  if (verdict.rule) {
    details["rule"] = stored_rule(kt, *verdict.rule);
    details["place_in_rule"] = verdict.place_in_rule;
  }
  return {.params = params_json(kt, verdict.configuration),
          .time_us = verdict.timing.value,
          .toolchain = verdict.toolchain,
          .details = details.dump(-1, ' ', false, Document::error_handler_t::replace)};
}

Verdict verdict_from(const Template& kt, const storage::Verdict& record) try {
  const auto params = [&](const Document& owner) {
    return configuration_from(kt, owner.at("params").dump()).value();
  };
  const Document details = Document::parse(record.details);
  Verdict verdict{.configuration = configuration_from(kt, record.params).value(),
                  .toolchain = record.toolchain};
  details.at("timing").get_to(verdict.timing);
  details.at("l2_method").get_to(verdict.l2_method);
  details.at("worst_ulps").get_to(verdict.worst_ulps);
  verdict.checks = details.value("checks", 1);
  verdict.worst_error = details.value("worst_error", 0.0);
  verdict.range = range_from(kt, details);
  verdict.data_sets = details.value("data_sets", std::vector<std::string>());
  details.at("interface").get_to(verdict.interface);
  details.at("right_at_other_sizes").get_to(verdict.right_at_other_sizes);
  details.at("in_template_lists").get_to(verdict.in_template_lists);
  verdict.size_requirements = details.value("size_requirements", std::vector<std::string>());
  details.at("warnings").get_to(verdict.warnings);
  const Document& by_default = details.at("default");
  verdict.by_default.configuration = params(by_default);
  if (!by_default.at("timing").is_null())
    verdict.by_default.timing = by_default.at("timing").get<Metric>();
  verdict.by_default.range = range_from(kt, by_default);
  by_default.at("interface").get_to(verdict.by_default.interface);
  by_default.at("right_at_other_sizes").get_to(verdict.by_default.right_at_other_sizes);
  for (const Document& fill : details.at("fills")) {
    const auto bytes = fill.at("bytes").get<std::vector<std::uint8_t>>();
    verdict.fills.push_back({{bytes.begin(), bytes.end()}, fill.at("type").get<ProbedType>()});
  }
  verdict.layouts = layouts_from(kt, details, verdict.interface);
  for (const Document& problem : details.at("verified_at")) {
    verdict.verified_at.push_back(problem_from(kt, problem.dump()).value());
  }
  verdict.timed_on_signed = details.value("timed_on_signed", false);
  verdict.checked_data = details.value("checked_data", verdict.checked_data);
  if (details.contains("baseline")) verdict.baseline = details["baseline"].get<Verdict::Baseline>();
  if (details.contains("reference")) {
    details["reference"].at("name").get_to(verdict.reference_name);
    details["reference"].at("key").get_to(verdict.reference_key);
  }
  if (details.contains("objective")) verdict.objective = Objective::sustained;
  for (const Document& finalist : details.at("finalists")) {
    Measurement measured{params(finalist), {{metric::time, finalist.at("timing").get<Metric>()}}};
    if (finalist.contains("sustained") || verdict.objective == Objective::sustained)
      finalist.at("sustained").get_to(measured.metrics[metric::sustained]);
    if (details.contains("energies")) {
      const Document& energy = details["energies"].at(verdict.finalists.size());
      measured.metrics[metric::energy] = {energy.at("joules"), energy.at("noise")};
      measured.metrics[metric::power] = {energy.at("watts")};
      verdict.objective = Objective::energy;
    }
    verdict.finalists.push_back(std::move(measured));
  }
  for (const Document& effect : details.value("effects", Document::array()))
    verdict.effects.push_back(effect_from(kt, effect));
  if (details.contains("yardsticks"))
    verdict.reference_times = details["yardsticks"].get<ReferenceTimes>();
  if (details.contains("counters")) verdict.counters = details["counters"].get<Counters>();
  if (details.contains("rule")) {
    verdict.rule = std::make_shared<const Rule>(rule_from(kt, details["rule"]));
    details.at("place_in_rule").get_to(verdict.place_in_rule);
    if (verdict.rule->variants.at(verdict.place_in_rule).configuration != verdict.configuration)
      throw std::length_error("it is not in its rule");
  }
  return verdict;
} catch (const std::exception& error) {
  throw InputError(
      "the stored verdict of " + kt.name + " is damaged: " + error.what(),
      "remove it with `tuner cache prune --all --template " + kt.name + "`, and tune again");
}

}  // namespace tuner
