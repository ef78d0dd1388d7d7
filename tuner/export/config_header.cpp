#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/export/formats.hpp"
#include "tuner/export/header_frame.hpp"
#include "tuner/export/plan_writer.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Kind = Literal::Kind;

// One type for all of a param's values, also those that only --param offered.
std::string_view type_of(const Shipment& shipment, std::size_t param) {
  std::vector<Literal> values = shipment.kt.params[param].values;
  for (const Shipment::Device& device : shipment.devices) {
    for (const Shipment::Tuning& tuning : device.tunings)
      values.push_back(tuning.verdict.configuration[param]);
  }
  const auto count = [&](Kind kind) { return std::ranges::count(values, kind, &Literal::kind); };
  if (count(Kind::name) != 0) return "std::string_view";
  if (count(Kind::real) != 0) return "double";
  if (count(Kind::integer) == 0) return "bool";
  const auto is_narrow = [](const Literal& value) { return std::in_range<int>(value.integer); };
  return std::ranges::all_of(values, is_narrow) ? "int" : "std::int64_t";
}

std::string value_text(const Literal& value, std::string_view type) {
  if (type == "std::string_view") return string_literal(value.text);
  if (type == "bool") return value.text;
  if (type != "double") return integer_text(value.integer);
  return value.kind == Kind::real ? value.text : fmt::format("{:.1f}", value.real);
}

class ConfigWriter {
 public:
  ConfigWriter(const Shipment& shipment, const Family& family) : kt_(shipment.kt), family_(family) {
    for (std::size_t param = 0; param < kt_.params.size(); ++param)
      param_types_.push_back(type_of(shipment, param));
  }

  std::string write() {
    for (const Shipment::Barred& gpu : family_.barred) {
      devices_ += fmt::format("    {{{}, {}, 0, 0, 0}},\n", string_literal(gpu.info.name),
                              string_literal(gpu.key));
    }
    for (const Roster& roster : family_.rosters) {
      add_roster(roster);
      if (roster.any_device) break;
    }
    return fmt::format(
        "namespace config_detail {{\nstruct Shape {{\n{}}};\n{}"
        "inline constexpr rt::DeviceRows devices[] = {{\n{}}};\n}}  // namespace config_detail\n\n"
        "{}\n{}\ninline constexpr Params default_params = {};\n\n"
        "inline constexpr Config configs[] = {{\n{}}};\n\n{}",
        plan_shape(kt_), definitions_.text(), devices_, plain_structs(), config_struct(),
        params_of(family_.sample().tuning.verdict.baseline.configuration), join(rows_, ""),
        find_function());
  }

 private:
  void add_roster(const Roster& roster) {
    const std::size_t first = rows_.size();
    const std::string name = string_literal(roster.any_device ? "" : roster.device.info.name);
    for (const Candidate& candidate : roster.candidates) {
      const PlanOptions options{candidate.any_device, "config_detail::"};
      if (Definitions trial; write_plan(candidate, options, trial).asks_device) continue;
      const Verdict& verdict = candidate.tuning.verdict;
      const Timing& timing = candidate.is_default ? *verdict.baseline.timing : verdict.timing;
      rows_.push_back(fmt::format("    {{{}, {}, {}, {}, {:.6g}, {},\n     {}}},\n", name,
                                  !roster.any_device && candidate.device.is_cpu(),
                                  integer_list(candidate.tuning.problem.sizes),
                                  params_of(candidate.configuration()),
                                  roster.any_device ? 0 : timing.time_us, candidate.is_default,
                                  write_plan(candidate, options, definitions_).candidate));
    }
    devices_ += fmt::format("    {{{}, {}, {}, {}, {}}},\n", name,
                            string_literal(roster.any_device ? "" : roster.device.key), first,
                            roster.verdicts, rows_.size() - first);
  }

  [[nodiscard]] std::string params_of(const Configuration& configuration) const {
    std::vector<std::string> values(configuration.size());
    std::ranges::transform(configuration, param_types_, values.begin(), value_text);
    return braced(values);
  }

  [[nodiscard]] std::string plain_structs() const {
    std::string text = "struct Params {\n";
    Identifiers params({"Params"});
    for (std::size_t at = 0; at < kt_.params.size(); ++at)
      text += fmt::format("  {} {};\n", param_types_[at], params.add(kt_.params[at].name));
    text += "};\n\nstruct Sizes {\n";
    Identifiers sizes({"Sizes"});
    for (const std::string& size : size_parameters(kt_, sizes).declarations)
      text += fmt::format("  {};\n", size);
    return text + "};\n";
  }

  [[nodiscard]] std::string config_struct() const {
    Identifiers names(
        {"device", "is_cpu", "sizes", "params", "time_us", "is_default", "candidate", "line"});
    auto [declarations, list] = size_parameters(kt_, names);
    std::string text =
        "struct Config {\n"
        "  std::string_view device;  // Empty if it is for any untuned one.\n"
        "  bool is_cpu;\n  Sizes sizes;  // Where it was tuned.\n  Params params;\n"
        "  double time_us;\n  bool is_default;\n"
        "  rt::Candidate<config_detail::Shape> candidate;  // Not part of the interface.\n\n";
    Identifiers functions({"shared_bytes"});
    for (std::size_t at = 0; at < kt_.buffers.size(); ++at) {
      if (kt_.buffers[at].role != Buffer::Role::scratch) continue;
      text += fmt::format(
          "  constexpr std::size_t {}({}) const {{\n"
          "    return static_cast<std::size_t>(rt::plan_of(candidate, {}).bytes[{}]);\n  }}\n",
          functions.add(kt_.buffers[at].name + "_bytes"), join(declarations, ", "), list, at);
    }
    declarations.emplace_back("std::size_t line = 0");
    for (const std::string_view name : {"grid", "block", "shared_bytes", "stream"}) {
      text += fmt::format(
          "  constexpr {0} {1}({2}) const {{\n"
          "    return rt::launch_of(candidate, {3}, line).{1};\n  }}\n",
          name.starts_with('s') ? "unsigned" : "rt::Dim3", name, join(declarations, ", "), list);
    }
    return text + "};\n";
  }

  [[nodiscard]] std::string find_function() const {
    Identifiers names({"device", "configs"});
    auto [declarations, list] = size_parameters(kt_, names);
    declarations.insert(declarations.begin(), "std::string_view device");
    return fmt::format(
        "// The nearest verdict that applies and was checked over these sizes, else the default, "
        "else\n// null.\n"
        "constexpr const Config* find({}) {{\n"
        "  return rt::find_config<config_detail::Shape>(configs, config_detail::devices, device, "
        "{});\n}}\n",
        join(declarations, ", "), list);
  }

  const Template& kt_;
  const Family& family_;
  std::vector<std::string_view> param_types_;
  Definitions definitions_;
  std::vector<std::string> rows_;
  std::string devices_;
};

}  // namespace

std::string config_header(const Shipment& shipment) {
  return write_header(
      shipment, families_of(shipment),
      {.format = "config",
       .runtime = {"arithmetic.hpp", "plan.hpp", "nearest.hpp", "lookup.hpp", "config.hpp"},
       .write_family = [&](const Family& family) {
         return ConfigWriter(shipment, family).write();
       }});
}

}  // namespace tuner
