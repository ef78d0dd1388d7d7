#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/export/formats.hpp"
#include "tuner/export/header_frame.hpp"
#include "tuner/export/row_writer.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Kind = Literal::Kind;

// One type for all of a param's values, also those that only --param offered.
std::string_view type_of(const Export& exported, std::size_t param) {
  std::vector<Literal> values = exported.kt.params[param].values;
  for (const Export::Device& device : exported.devices) {
    for (const StoredVerdict& stored : device.verdicts)
      values.push_back(stored.verdict.configuration[param]);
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

// The initializer of a Residency. Threads and shared memory limit the blocks independently.
std::string residency_of(const DeviceInfo& device, CompiledKernel kernel) {
  const std::int64_t most_threads = std::exchange(kernel.max_threads, 0);
  const auto blocks = [&](std::int64_t threads, std::int64_t shared_bytes) {
    const Geometry geometry{.block = {threads, 1, 1}, .shared_bytes = shared_bytes};
    return block_obstacle(device, kernel, geometry)
               ? 0
               : occupancy(device, kernel, geometry).blocks_per_sm;
  };
  std::vector<std::string> by_warps;
  std::vector<std::string> by_blocks;
  for (std::int64_t count = 1; count <= 32; ++count) {
    by_warps.push_back(std::to_string(blocks(32 * count, 0)));
    std::int64_t fits = -1;
    for (std::int64_t step = 1 << 20; step != 0; step /= 2) {
      if (blocks(32, fits + step) >= count) fits += step;
    }
    by_blocks.push_back(std::to_string(fits));
  }
  return fmt::format("{{{}, {},\n     {},\n     {}}}", device.sm_count,
                     most_threads != 0 ? most_threads : device.threads_per_block, braced(by_warps),
                     braced(by_blocks));
}

// Whether the schedule is right only for the device at hand when it runs.
bool asks_device(const Schedule& schedule, std::size_t sizes) {
  std::vector<launch::Operand> used = schedule.requirements;
  for (const auto& [op, operands] : schedule.code) {
    if (op == launch::Op::device_fact) return true;
    used.insert(used.end(), operands.begin(), operands.end());
  }
  for (const launch::Step& step : schedule.steps) {
    used.insert(used.end(), {step.condition, step.count, step.grid[0], step.grid[1], step.grid[2]});
    if (step.attribute_values.front().value != 0) used.push_back(step.most_cooperative_blocks);
  }
  for (const launch::Argument& argument : schedule.arguments) used.push_back(argument.operand);
  for (const launch::BufferUse& buffer : schedule.buffers) used.push_back(buffer.length);
  return std::ranges::any_of(used, [&](launch::Operand each) {
    return each.is_slot && std::cmp_greater_equal(each.value, sizes) &&
           schedule.code[each.value - sizes].op == launch::Op::resident_blocks;
  });
}

class ConfigWriter {
 public:
  ConfigWriter(const Export& exported, const Specialization& specialization)
      : kt_(exported.kt), specialization_(specialization) {
    for (std::size_t param = 0; param < kt_.params.size(); ++param)
      param_types_.push_back(type_of(exported, param));
  }

  std::string write() {
    for (const Export::Barred& gpu : specialization_.barred) {
      devices_ += fmt::format("    {{{}, {}, 0, 0, 0}},\n", string_literal(gpu.info.name),
                              string_literal(gpu.key));
    }
    for (const KernelTable& table : specialization_.tables) {
      add_table(table);
      if (table.is_portable()) break;
    }
    return fmt::format(
        "namespace config_detail {{\nstruct Shape {{\n{}}};\n{}"
        "inline constexpr rt::DeviceRows devices[] = {{\n{}}};\n}}  // namespace config_detail\n\n"
        "{}\n{}\ninline constexpr Params default_params = {};\n\n"
        "inline constexpr Config configs[] = {{\n{}}};\n\n{}",
        shape_members(specialization_.tables), definitions_.text(), devices_, plain_structs(),
        config_struct(),
        params_of(specialization_.sample().stored->verdict.by_default.configuration),
        join(rows_, ""), find_function());
  }

 private:
  void add_table(const KernelTable& table) {
    const bool is_tuned = !table.is_portable();
    const std::size_t first = rows_.size();
    const std::string name = string_literal(is_tuned ? table.device().name : "");
    for (const KernelTable::Row& row : table.rows()) {
      if (!is_tuned && asks_device(row.schedule, kt_.sizes.size())) continue;
      const Verdict& verdict = row.stored->verdict;
      const Metric& timing = row.is_default ? *verdict.by_default.timing : verdict.timing;
      rows_.push_back(fmt::format("    {{{}, {}, {}, {}, {:.6g}, {}, config_detail::{}}},\n", name,
                                  is_tuned && table.device().is_cpu(), integer_list(row.sizes),
                                  params_of(row.configuration()), is_tuned ? timing.value : 0,
                                  row.is_default, define_row(table, row)));
    }
    devices_ += fmt::format("    {{{}, {}, {}, {}, {}}},\n", name,
                            string_literal(is_tuned ? table.record().key : ""), first,
                            table.verdict_rows().size(), rows_.size() - first);
  }

  std::string define_row(const KernelTable& table, const KernelTable::Row& row) {
    std::vector<std::string> residencies;
    if (!table.is_portable() && std::ranges::count(row.schedule.code, launch::Op::resident_blocks,
                                                   &launch::Instruction::op) != 0) {
      for (const Interface::Kernel& kernel : row.interface().kernels)
        residencies.push_back(residency_of(table.device(), kernel.compiled));
    }
    const std::string members =
        braced({write_row(row, definitions_),
                write_list("rt::Residency", "residencies", residencies, definitions_)});
    return definitions_.add("inline constexpr rt::ConfigRow<Shape>", "row", " = " + members + ";");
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
        "  rt::ConfigRow<config_detail::Shape> candidate;  // Not part of the interface.\n\n";
    Identifiers functions({"shared_bytes"});
    for (std::size_t at = 0; at < kt_.buffers.size(); ++at) {
      if (kt_.buffers[at].role != Buffer::Role::scratch) continue;
      text += fmt::format(
          "  constexpr std::size_t {}({}) const {{\n"
          "    return candidate.bytes({}, {});\n  }}\n",
          functions.add(kt_.buffers[at].name + "_bytes"), join(declarations, ", "), list, at);
    }
    declarations.emplace_back("std::size_t line = 0");
    for (const std::string_view name : {"grid", "block", "shared_bytes", "stream"}) {
      text += fmt::format(
          "  constexpr {0} {1}({2}) const {{\n"
          "    return static_cast<{0}>(candidate.launch_of({3}, line).geometry.{1});\n  }}\n",
          name.starts_with('s') ? "unsigned" : "rt::Dim3", name, join(declarations, ", "), list);
    }
    return text + optional_functions(join(declarations, ", "), list) + "};\n";
  }

  // Of `repeat` and the attributes, as far as the template uses them.
  [[nodiscard]] std::string optional_functions(const std::string& parameters,
                                               const std::string& sizes) const {
    std::string text;
    const auto add = [&](std::string_view name, const std::string& result) {
      text +=
          fmt::format("  constexpr std::int64_t {}({}) const {{\n    return candidate.{};\n  }}\n",
                      name, parameters, result);
    };
    if (std::ranges::any_of(kt_.launches,
                            [](const Launch& line) { return line.count.has_value(); }))
      add("repeat", fmt::format("launch_of({}, line).count", sizes));
    const auto& all = launch::attributes;
    for (std::size_t at = 1; at < all.size(); ++at) {
      if (std::ranges::none_of(kt_.launches,
                               [&](const Launch& line) { return line.attributes[at].has_value(); }))
        continue;
      std::string name(all[at].name);
      const auto* first = std::ranges::find(all, all[at].name, &launch::Attribute::name);
      if (std::ranges::count(all, all[at].name, &launch::Attribute::name) > 1)
        name += {'_', "xyz"[&all[at] - first]};
      add(name, fmt::format("launch_of({}, line).geometry.{}", sizes, name));
    }
    return text;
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
  const Specialization& specialization_;
  std::vector<std::string_view> param_types_;
  Definitions definitions_;
  std::vector<std::string> rows_;
  std::string devices_;
};

}  // namespace

std::string config_header(const Export& exported) {
  return write_header(exported, specializations_of(exported),
                      {.format = "config",
                       .runtime = {"arithmetic.hpp", "lists.hpp", "schedule.hpp", "plan.hpp",
                                   "table.hpp", "config.hpp"},
                       .write_specialization = [&](const Specialization& specialization) {
                         return ConfigWriter(exported, specialization).write();
                       }});
}

}  // namespace tuner
