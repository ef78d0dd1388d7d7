#include "tuner/planning/code_builder.hpp"

namespace tuner {

using launch::Operand;

Operand CodeBuilder::resident_blocks(std::size_t line) {
  if (assumes_most_blocks_) return {32 * lowering_.device.sm_count};
  const Launch& launch = lowering_.lines()[line];
  launch::Step& step = schedule_.steps[line];
  step.block = extent(launch.block);
  step.shared_bytes = operand(launch.shared_bytes);
  const auto& [x, y, z] = step.block;
  if (!lowering_.knows_kernels || x.is_slot || y.is_slot || z.is_slot || step.shared_bytes.is_slot)
    return instruction(launch::Op::resident_blocks, {static_cast<std::int64_t>(line)});
  return {lowering_.resident_blocks(
      line, {.block = {x.value, y.value, z.value}, .shared_bytes = step.shared_bytes.value})};
}

std::array<Operand, 3> CodeBuilder::extent(const std::array<Expression, 3>& axes) {
  return {operand(axes[0]), operand(axes[1]), operand(axes[2])};
}

Operand CodeBuilder::operand(const Expression& expression) {
  return operand(expression.tree(), expression.tree(), expression.tree().nodes.back());
}

Operand CodeBuilder::operand(const Tree& root, const Tree& tree, const Tree::Node& node) {
  using enum Expression::Tree::Op;
  const auto part = [&](std::size_t at) {
    return operand(root, tree, tree.nodes[node.operands.at(at)]);
  };
  const auto is_set = [&](std::size_t at) { return binary(launch::Op::not_equal, part(at), {0}); };
  switch (node.op) {
    case constant:
      return {node.value};
    case size:
      return {node.value, true};
    case let:
      return let_operand(root, tree.lets[node.operands[0]].value.tree());
    case resident_blocks:
      return this->resident_blocks(assumes_most_blocks_ ? 0
                                                        : root.launch_of(tree.kernels[node.value]));
    case negate:
      return binary(launch::Op::subtract, {0}, part(0));
    case logical_not:
      return binary(launch::Op::equal, part(0), {0});
    case complement:
      return binary(launch::Op::bit_xor, part(0), {-1});
    case logical_and:
      return choice(part(0), [&](bool holds) { return holds ? is_set(1) : Operand{0}; });
    case logical_or:
      return choice(part(0), [&](bool holds) { return holds ? Operand{1} : is_set(1); });
    case conditional:
      return choice(part(0), [&](bool holds) { return part(holds ? 1 : 2); });
    default:
      break;
  }
  if (node.op >= add) {
    const Operand left = part(0);
    return binary(schedule_op(node.op), left, part(1));
  }
  if (node.op >= sm_count && node.op <= arch && !lowering_.knows_device)
    return instruction(launch::Op::device_fact,
                       {static_cast<int>(node.op) - static_cast<int>(sm_count)});
  try {
    return {evaluate_node(root, tree, node, scope_)};
  } catch (const InputError&) {
    return instruction(launch::Op::divide, {0}, {0});  // It has no value either.
  }
}

// Which line a resident_blocks() means depends on the root.
Operand CodeBuilder::let_operand(const Tree& root, const Tree& definition) {
  const std::pair key(definition.uses.resident_blocks ? &root : nullptr, &definition);
  if (const auto known = lets_.find(key); known != lets_.end()) return known->second;
  const Operand value = operand(root, definition, definition.nodes.back());
  return lets_[key] = value;
}

template <class Arm>
Operand CodeBuilder::choice(Operand test, Arm arm) {
  if (!test.is_slot) return arm(test.value != 0);
  const Operand if_true = arm(true);
  return instruction(launch::Op::conditional, test, if_true, arm(false));
}

Operand CodeBuilder::binary(launch::Op op, Operand left, Operand right) {
  const launch::Int known = left.is_slot || right.is_slot
                                ? launch::undefined
                                : launch::apply(op, left.value, right.value);
  return known.ok ? Operand{known.value} : instruction(op, left, right);
}

Operand CodeBuilder::instruction(launch::Op op, Operand a, Operand b, Operand c) {
  const auto [entry, is_new] = slots_.try_emplace(
      {static_cast<int>(op), a.value, a.is_slot, b.value, b.is_slot, c.value, c.is_slot},
      lowering_.instance.kt.sizes.size() + schedule_.code.size());
  if (is_new) schedule_.code.push_back({op, {a, b, c}});
  return {entry->second, true};
}

Operand CodeBuilder::length_of(std::size_t buffer) {
  // A scratch length speaks of a launch that is not compiled here, so allow for the most blocks.
  assumes_most_blocks_ = lowering_.other_lines != nullptr;
  const Operand length = operand(lowering_.instance.kt.buffers[buffer].length);
  assumes_most_blocks_ = false;
  return length;
}

}  // namespace tuner
