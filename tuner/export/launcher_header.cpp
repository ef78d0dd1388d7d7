#include <fmt/core.h>

#include <algorithm>

#include <charconv>
#include <cstring>
#include "tuner/export/formats.hpp"
#include "tuner/export/header_frame.hpp"
#include "tuner/export/launcher_interface.hpp"
#include "tuner/export/row_writer.hpp"
#include "tuner/planning/overlap.hpp"
#include "tuner/results/coverage.hpp"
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

// Up to eight bytes, as a little-endian host reads them.
std::string word_text(std::string_view bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof(word)));
  return word == 0 ? "0" : fmt::format("{:#x}", word);
}

// Words, unlike a string, are aligned as the driver needs and have no limit on their length.
std::string words_of(std::string_view bytes) {
  constexpr std::size_t line_width = 80;
  std::string text = "[] = {";
  std::size_t line_start = 0;
  for (std::size_t at = 0; at <= bytes.size(); at += sizeof(std::uint64_t)) {
    if (at == 0 || text.size() - line_start > line_width) line_start = (text += "\n").size();
    text += word_text(bytes.substr(at)) + ",";
  }
  return text + "};";
}

int target_of(const Template& kt, std::string_view ptx) {
  constexpr std::string_view label = "\n.target sm_";
  int arch = 0;
  if (const std::size_t at = ptx.find(label); at != std::string_view::npos)
    std::from_chars(ptx.begin() + at + label.size(), ptx.end(), arch);
  if (arch != 0) return arch;
  throw InputError(fmt::format("the stored PTX of {} is damaged", kt.name),
                   "tune it again with `tuner run --force`");
}

std::string write_image(const Template& kt, const KernelTable::Row& row, Definitions& definitions) {
  const bool is_ptx = !row.has_machine_code;
  const std::string words = definitions.add("inline constexpr std::uint64_t",
                                            is_ptx ? "ptx" : "cubin", words_of(row.image()));
  return definitions.add(
      "inline constexpr rt::Image", "image",
      fmt::format(" = {{{}, {}}};", words, is_ptx ? target_of(kt, row.image()) : 0));
}

std::vector<std::string> fault_texts(const KernelTable& table, const KernelTable::Row& row) {
  const Template& kt = table.kt();
  using enum launch::Fault::Kind;
  std::vector<std::string> texts;
  const auto add = [&](launch::Fault::Kind kind, std::size_t index, const std::string& text) {
    texts.push_back(fmt::format("{{{{rt::Fault::Kind{{{}}}, {}}}, {}}}", static_cast<int>(kind),
                                index, string_literal(text)));
  };
  const Schedule& schedule = row.schedule;
  for (std::size_t at = 0; at < kt.requirements.size(); ++at)
    add(requirement, at, "`require " + kt.requirements[at].text() + "` does not hold");
  for (std::size_t line = 0; line < schedule.steps.size(); ++line) {
    const Launch& written = kt.launches[line];
    const launch::Step& step = schedule.steps[line];
    if (!step.suits_kernel)
      add(arguments, line, "the arguments do not suit " + written.kernel.text);
    for (std::size_t at = 0; at < step.argument_count; ++at) {
      const launch::Argument& argument = schedule.arguments[step.first_argument + at];
      if (!argument.operand.is_slot && argument.from == argument.to) continue;
      add(misfit, step.first_argument + at,
          fmt::format("'{}' does not fit parameter {} of {} ({})", written.arguments[at].text,
                      at + 1, written.kernel.text,
                      row.interface().kernels[line].parameters[at].name));
    }
  }
  for (std::size_t at = 0; at < kt.buffers.size(); ++at) {
    const Buffer& buffer = kt.buffers[at];
    if (buffer.is_output()) add(unwritten, at, undone_text(buffer));
    if (buffer.role == Buffer::Role::constant)
      add(symbol, at, "the constant '" + buffer.name + "' does not fit its symbol");
  }
  for (std::size_t at = 0;
       const Snippet& fault : member_faults(table.lowering_of(row, row.stored->problem))) {
    if (!fault.text.empty()) add(member, at, fault.text);
    ++at;
  }
  for (std::size_t at = 0; at < schedule.disjoint_pairs.size(); ++at) {
    const OverlapText text = overlap_text(kt, schedule.disjoint_pairs[at]);
    add(overlap, at, text.fault + "; " + text.remedy);
  }
  return texts;
}

std::string identity_of(const DeviceInfo& gpu) {
  return fmt::format("{}, {}, {}, {}, {}", string_literal(gpu.name), gpu.arch, gpu.sm_count,
                     gpu.memory_bytes, gpu.memory_clock_khz * gpu.memory_bus_bits);
}

std::string write_gpu(const KernelTable& table, Definitions& definitions) {
  const Template& kt = table.kt();
  std::vector<std::string> rows;
  for (const KernelTable::Row& row : table.rows()) {
    rows.push_back(
        braced({write_row(row, definitions), string_literal(describe(kt, row.configuration())),
                "&" + write_image(kt, row, definitions), std::to_string(row.alignment),
                write_list("rt::FaultText", "fault_texts", fault_texts(table, row), definitions)}));
  }
  const DeviceInfo& device = table.device();
  return braced(
      {table.is_portable() ? fmt::format("nullptr, {}, 0, 0, 0", device.arch) : identity_of(device),
       write_list("rt::LauncherRow", "rows", rows, definitions),
       std::to_string(table.verdict_rows().size())});
}

// A verdict from an earlier version has no layouts.
bool builds_values(const Specialization& specialization) {
  return std::ranges::all_of(specialization.tables, [](const KernelTable& table) {
    return std::ranges::all_of(table.rows(), [&](const KernelTable::Row& row) {
      return unbuilt_value(table.kt(), row.stored->verdict.layouts) == nullptr;
    });
  });
}

std::string write_launcher(const Specialization& specialization) {
  const Template& kt = specialization.tables.front().kt();
  Definitions definitions;
  std::vector<std::string> gpus;
  for (const KernelTable& table : specialization.tables) {
    if (table.is_portable() || !table.device().is_cpu())
      gpus.push_back(write_gpu(table, definitions));
  }
  if (gpus.empty()) {
    throw NoResult(fmt::format("{} was tuned on no GPU, and its default is not right", kt.name),
                   "tune it on a GPU, or give it a default that passes the checks");
  }
  for (const Export::Barred& gpu : specialization.barred)
    gpus.insert(gpus.begin(), braced({identity_of(gpu.info), "{}, 0"}));
  const std::string table = write_list("rt::Gpu", "gpus", gpus, definitions);
  return fmt::format(
      "namespace launcher_detail {{\nstruct Shape {{\n{}"
      "  static constexpr bool allows(std::int64_t arch) {{ return {}; }}\n}};\n{}"
      "using Launcher = rt::Launcher<Shape, {}>;\n}}  // namespace launcher_detail\n\n{}",
      shape_members(specialization.tables), arch_test(kt), definitions.text(), table,
      launcher_functions(kt, specialization.sample().interface(), builds_values(specialization)));
}

}  // namespace

std::string launcher_header(const Export& exported) {
  const std::vector<Specialization> specializations = specializations_of(exported);
  std::set<std::string> declarations;
  for (const Specialization& specialization : specializations)
    declarations.merge(cuda_declarations(specialization.sample().interface()));
  return write_header(
      exported, specializations,
      {.format = "launcher",
       .runtime = {"arithmetic.hpp", "lists.hpp", "schedule.hpp", "plan.hpp", "table.hpp",
                   "convert.hpp", "bind.hpp", "execute.hpp", "result.hpp", "driver.hpp",
                   "descriptors.hpp", "cuda_queue.hpp", "ptx_header.hpp", "context.hpp",
                   "launcher.hpp", "host_types.hpp"},
       .prologue = join(std::vector(declarations.begin(), declarations.end()), ""),
       .shared = "using rt::Origin;\nusing rt::Result;\nusing rt::Status;\n",
       .write_specialization = write_launcher,
       .overloaded = "launch"});
}

}  // namespace tuner
