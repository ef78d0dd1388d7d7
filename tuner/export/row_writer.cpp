#include "tuner/export/row_writer.hpp"

#include <fmt/core.h>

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

template <std::size_t count>
std::string initializer(const std::array<launch::Operand, count>& operands) {
  std::vector<std::string> items(count);
  std::ranges::transform(operands, items.begin(),
                         [](launch::Operand each) { return initializer(each); });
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
  const auto& [condition, suits_kernel, grid, block, shared_bytes, stream, attributes, resident,
               most_cooperative, first, count] = step;
  return fmt::format("{{{}, {}, {},\n     {}, {}, {},\n     {}, {}, {}, {}, {}}}",
                     initializer(condition), suits_kernel, initializer(grid), initializer(block),
                     initializer(shared_bytes), initializer(stream), initializer(attributes),
                     initializer(resident), initializer(most_cooperative), first, count);
}

std::string initializer(const launch::Argument& argument) {
  const auto& [source, operand, from, to, low, high] = argument;
  return braced({enumerator("Argument::Source", source), initializer(operand),
                 enumerator("Scalar", from), enumerator("Scalar", to), initializer(low),
                 initializer(high)});
}

std::string initializer(const launch::BufferUse& buffer) {
  const auto& [role, length, element_bytes, symbol_bytes] = buffer;
  return braced({enumerator("Role", role), initializer(length), initializer(element_bytes),
                 initializer(symbol_bytes)});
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
  const auto& [code, requirements, steps, kernels, arguments, buffers, texts, apart] = row.schedule;
  const std::string schedule = braced(
      {list("rt::Instruction", "code", code), list("rt::Operand", "requirements", requirements),
       list("rt::Step", "steps", steps), list("std::string_view", "kernels", kernels),
       list("rt::Argument", "arguments", arguments), list("rt::BufferUse", "buffers", buffers),
       list("std::string_view", "buffer_texts", texts), list("rt::DisjointPair", "apart", apart)});
  return braced({list("std::int64_t", "sizes", row.sizes),
                 fmt::format("{}, {}", row.is_default, row.any_size),
                 list("std::int64_t", "range", row.range), schedule});
}

std::string shape_members(std::span<const KernelTable> tables) {
  const Template& kt = tables.front().kt();
  std::size_t instructions = 0;
  std::size_t arguments = 0;
  for (const KernelTable& table : tables) {
    for (const KernelTable::Row& row : table.rows()) {
      instructions = std::max(instructions, row.schedule.code.size());
      arguments = std::max(arguments, row.schedule.arguments.size());
    }
  }
  return fmt::format(
      "  static constexpr std::size_t sizes = {}, slots = {}, lines = {}, arguments = {};\n"
      "  static constexpr std::size_t buffers = {}, values = {};\n",
      kt.sizes.size(), kt.sizes.size() + instructions, kt.launches.size(), arguments,
      kt.buffers.size(), kt.values.size());
}

}  // namespace tuner
