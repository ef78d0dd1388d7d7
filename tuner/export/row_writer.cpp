#include "tuner/export/row_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string initializer(std::int64_t number) { return integer_text(number); }

std::string initializer(const std::string& text) {
  return fmt::format("{{{}, {}}}", string_literal(text), text.size());
}

std::string initializer(launch::Operand operand) {
  return fmt::format("{{{}, {}}}", integer_text(operand.value), operand.is_slot);
}

template <class Item, std::size_t count>
std::string initializer(const std::array<Item, count>& array) {
  std::vector<std::string> items(count);
  std::ranges::transform(array, items.begin(), [](Item each) { return initializer(each); });
  return "{" + braced(items) + "}";
}

template <class Enum>
std::string enumerator(std::string_view type, Enum value) {
  return fmt::format("rt::{}{{{}}}", type, static_cast<int>(value));
}

std::string initializer(const launch::Instruction& instruction) {
  return braced({enumerator("Op", instruction.op), initializer(instruction.operands)});
}

std::string initializer(const launch::Step& step) {
  const auto& [condition, suits_kernel, grid, block, shared_bytes, stream, attributes,
               has_attributes, resident, most_cooperative, first, count, first_member, members,
               repeats, swaps] = step;
  return fmt::format(
      "{{{}, {}, {},\n     {}, {}, {},\n     {},\n     {}, {}, {}, {}, {}, {}, {}, {}, {}U}}",
      initializer(condition), suits_kernel, initializer(grid), initializer(block),
      initializer(shared_bytes), initializer(stream), initializer(attributes), has_attributes,
      initializer(resident), initializer(most_cooperative), first, count, first_member, members,
      initializer(repeats), swaps);
}

std::string initializer(const launch::Argument& argument) {
  const auto& [source, operand, from, to, low, high, offset, built] = argument;
  return braced({enumerator("Argument::Source", source), initializer(operand),
                 enumerator("Scalar", from), enumerator("Scalar", to), initializer(low),
                 initializer(high), initializer(offset), std::to_string(built)});
}

std::string initializer(const launch::BufferUse& buffer) {
  const auto& [role, length, element_bytes, symbol_bytes, built, may_be_null] = buffer;
  return braced({enumerator("Role", role), initializer(length), initializer(element_bytes),
                 initializer(symbol_bytes), initializer(built), fmt::to_string(may_be_null)});
}

std::string initializer(const launch::Member& member) {
  const auto& [kind, source, target, bytes, unless_given] = member;
  return fmt::format("{{{},\n     {},\n     {}, {}, {}}}", enumerator("Member::Kind", kind),
                     initializer(source), target, bytes, unless_given);
}

std::string initializer(const launch::SizeBounds& bounds) {
  const auto& [least, most, multiple, not_multiples] = bounds;
  return braced(
      {initializer(least), initializer(most), initializer(multiple), initializer(not_multiples)});
}

std::string initializer(const launch::Swap& swap) {
  return fmt::format("{{{}, {}, {}}}", swap.kept, swap.spare, swap.has_contents);
}

std::string initializer(const launch::DisjointPair& pair) {
  return fmt::format("{{{}, {}, {}}}", pair.one, pair.other, pair.in_place);
}

}  // namespace

std::string write_list(std::string_view type, const std::string& stem,
                       const std::vector<std::string>& items, Definitions& definitions) {
  if (items.empty()) return "{}";
  return definitions.add(fmt::format("inline constexpr {}", type), stem,
                         "[] = {\n    " + join(items, ",\n    ") + "};");
}

std::string write_row(const KernelTable::Row& row, Definitions& definitions) {
  const auto list = [&](std::string_view type, const std::string& stem, const auto& values) {
    std::vector<std::string> items(values.size());
    std::ranges::transform(values, items.begin(),
                           [](const auto& each) { return initializer(each); });
    return write_list(type, stem, items, definitions);
  };
  const auto& [code, requirements, steps, kernels, arguments, buffers, texts, pairs, members, swaps,
               built_bytes, most_workspace] = row.schedule;
  const std::string schedule = braced(
      {list("rt::Instruction", "code", code), list("rt::Operand", "requirements", requirements),
       list("rt::Step", "steps", steps), list("std::string_view", "kernels", kernels),
       list("rt::Argument", "arguments", arguments), list("rt::BufferUse", "buffers", buffers),
       list("std::string_view", "buffer_texts", texts),
       list("rt::DisjointPair", "disjoint_pairs", pairs), list("rt::Member", "members", members),
       list("rt::Swap", "swaps", swaps), std::to_string(built_bytes), initializer(most_workspace)});
  return braced({list("std::int64_t", "sizes", row.sizes),
                 fmt::format("{}, {}", row.is_default, row.any_size),
                 list("std::int64_t", "range", row.range), schedule,
                 list("rt::SizeBounds", "regions", row.regions)});
}

std::string shape_members(std::span<const KernelTable> tables) {
  const Template& kt = tables.front().kt();
  std::size_t instructions = 0;
  std::size_t arguments = 0;
  std::size_t built_bytes = 0;
  for (const KernelTable& table : tables) {
    for (const KernelTable::Row& row : table.rows()) {
      instructions = std::max(instructions, row.schedule.code.size());
      arguments = std::max(arguments, row.schedule.arguments.size());
      built_bytes = std::max(built_bytes, row.schedule.built_bytes);
    }
  }
  return fmt::format(
      "  static constexpr std::size_t sizes = {}, slots = {}, lines = {}, arguments = {};\n"
      "  static constexpr std::size_t buffers = {}, values = {}, built_bytes = {};\n",
      kt.sizes.size(), kt.sizes.size() + instructions, kt.launches.size(), arguments,
      kt.buffers.size(), kt.values.size(), built_bytes);
}

}  // namespace tuner
