#include <fmt/core.h>

#include <algorithm>

#include "tuner/export/formats.hpp"
#include "tuner/export/header_frame.hpp"
#include "tuner/export/launcher_interface.hpp"
#include "tuner/export/launcher_variant.hpp"
#include "tuner/export/overlap.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Machine code for an architecture runs on its later minor versions, unless it ends in `a`.
std::string arch_test(const Template& kt) {
  std::vector<std::string> tests;
  for (const std::string& arch : kt.archs) {
    const int number = std::stoi(arch.substr(std::size("sm_") - 1));
    tests.push_back(fmt::format("(arch >= {} && arch <= {})", number,
                                arch.ends_with('a') ? number : number / 10 * 10 + 9));
  }
  return tests.empty() ? "arch > 0" : join(tests, " || ");
}

std::string overlap_rules(const Template& kt) {
  std::vector<std::string> rules;
  for (const embedded::Apart& pair : pairs_apart(kt)) {
    const OverlapText text = overlap_text(kt, pair);
    rules.push_back(fmt::format("\n      rt::OverlapRule{{{{{}, {}, {}}}, {}}}", pair.one,
                                pair.other, pair.in_place,
                                string_literal(text.fault + "; " + text.remedy)));
  }
  return fmt::format("  static constexpr std::array<rt::OverlapRule, {}> overlap_rules = {{{}}};\n",
                     rules.size(), join(rules, ","));
}

std::string shape_of(const Template& kt, std::int64_t last_stream) {
  std::size_t arguments = 0;
  for (const Launch& launch : kt.launches) arguments += launch.arguments.size();
  std::vector<std::string> roles;
  roles.reserve(kt.buffers.size());
  for (const Buffer& buffer : kt.buffers) {
    roles.emplace_back(buffer.role == Buffer::Role::scratch    ? "rt::Role::scratch"
                       : buffer.role == Buffer::Role::constant ? "rt::Role::constant"
                                                               : "rt::Role::callers");
  }
  return fmt::format(
      "struct Shape {{\n{}"
      "  static constexpr std::size_t values = {}, arguments = {}, last_stream = {};\n"
      "  static constexpr std::array<rt::Role, buffers> roles = {};\n{}"
      "  static constexpr bool allows(std::int64_t arch) {{ return {}; }}\n}};\n",
      plan_shape(kt), kt.values.size(), arguments, last_stream, braced(roles), overlap_rules(kt),
      arch_test(kt));
}

std::string identity_of(const DeviceInfo& gpu) {
  const std::int64_t gibibytes = (gpu.memory_bytes + (1 << 29)) >> 30;
  return fmt::format("{}, {}, {}, {}", string_literal(gpu.name), gpu.arch, gpu.sm_count, gibibytes);
}

class LauncherWriter {
 public:
  explicit LauncherWriter(const Family& family) : family_(family) {}

  std::string write() {
    for (const Roster& roster : family_.rosters) {
      if (roster.any_device || !roster.device.info.is_cpu()) add_roster(roster);
    }
    const Candidate& sample = family_.sample();
    if (gpus_.empty()) {
      throw NoResult(
          fmt::format("{} was tuned on no GPU, and its default is not right", sample.kt.name),
          "tune it on a GPU, or give it a default that passes the checks");
    }
    for (const Shipment::Barred& gpu : family_.barred)
      gpus_.insert(0, fmt::format("\n    {{{}, nullptr, 0, 0}},", identity_of(gpu.info)));
    return fmt::format(
        "namespace launcher_detail {{\n{}{}inline constexpr rt::Gpu<Shape> gpus[] = {{{}}};\n"
        "using Launcher = rt::Launcher<Shape, gpus>;\n}}  // namespace launcher_detail\n\n{}",
        shape_of(sample.kt, last_stream_), definitions_.text(), gpus_, launcher_functions(sample));
  }

 private:
  void add_roster(const Roster& roster) {
    std::string rows;
    for (const Candidate& candidate : roster.candidates) {
      const WrittenPlan plan = write_plan(candidate, {!candidate.has_machine_code()}, definitions_);
      last_stream_ = std::max(last_stream_, plan.last_stream);
      rows += fmt::format("\n    {{{}, &{}}},", plan.candidate,
                          write_variant(candidate, plan, definitions_));
    }
    const DeviceInfo& device = roster.device.info;
    gpus_ += fmt::format(
        "\n    {{{}, {}, {}, {}}},",
        roster.any_device ? fmt::format("nullptr, {}, 0, 0", device.arch) : identity_of(device),
        definitions_.add("inline constexpr rt::Row<Shape>", "rows", "[] = {" + rows + "};"),
        roster.verdicts, roster.candidates.size());
  }

  const Family& family_;
  Definitions definitions_;
  std::string gpus_;
  std::int64_t last_stream_ = 0;
};

}  // namespace

std::string launcher_header(const Shipment& shipment) {
  const std::vector<Family> families = families_of(shipment);
  std::set<std::string> declarations;
  for (const Family& family : families) declarations.merge(cuda_declarations(family.sample()));
  return write_header(
      shipment, families,
      {.format = "launcher",
       .runtime = {"arithmetic.hpp", "plan.hpp", "nearest.hpp", "lookup.hpp", "result.hpp",
                   "driver.hpp", "arguments.hpp", "overlap.hpp", "tables.hpp", "context.hpp",
                   "fill.hpp", "run.hpp", "launcher.hpp"},
       .prologue = join(std::vector(declarations.begin(), declarations.end()), ""),
       .shared = "using rt::Origin;\nusing rt::Result;\nusing rt::Status;\n",
       .write_family = [](const Family& family) { return LauncherWriter(family).write(); },
       .overloaded = "launch"});
}

}  // namespace tuner
