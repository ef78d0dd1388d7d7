#include "tuner/planning/lower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/planning/arguments.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/planning/overlap.hpp"

namespace tuner {
namespace {

using launch::Operand;
using Tree = Expression::Tree;

// The oracle knows the fill in the default's element type, which a param may have changed.
std::string fill_of(const Lowering& lowering, std::size_t buffer) {
  if (lowering.fills == nullptr) return {};
  const auto& [bytes, known_type] = lowering.fills->at(buffer);
  const ProbedType& type = lowering.interface.buffers.at(buffer);
  if (bytes.empty() || (type.name == known_type.name && type.bytes == known_type.bytes))
    return bytes;
  if (bytes.find_first_not_of('\0') == std::string::npos) return {'\0'};
  if (const auto from = known_type.builtin(), to = type.builtin(); from && to && from->lanes == 1) {
    if (auto fill = encode_scalar(decode_scalar(bytes.data(), from->scalar), to->scalar))
      return *fill;
  }
  const Buffer& scratch = lowering.instance.kt.buffers[buffer];
  throw InputError(
      scratch.position,
      fmt::format("the fill of '{}' cannot be converted from {} to {}", scratch.name,
                  known_type.name, type.name),
      "a scratch buffer whose type depends on a param needs a fill that suits each type");
}

class Lowerer {
 public:
  explicit Lowerer(const Lowering& lowering)
      : lowering_(lowering), kt_(lowering.instance.kt), scope_(lowering.scope()) {}

  Schedule run() {
    schedule_.steps.resize(lowering_.lines().size());
    for (std::size_t line = 0; line < schedule_.steps.size(); ++line) add_step(line);
    for (std::size_t buffer = 0; buffer < kt_.buffers.size(); ++buffer) add_buffer(buffer);
    if (lowering_.for_callers) {
      for (const Expression& each : kt_.requirements)
        schedule_.requirements.push_back(operand(each));
      schedule_.disjoint_pairs = disjoint_pairs(kt_);
    }
    return std::move(schedule_);
  }

 private:
  void add_step(std::size_t line) {
    const Launch& launch = lowering_.lines()[line];
    const Interface::Kernel& kernel = lowering_.interface.kernels.at(line);
    launch::Step& step = schedule_.steps[line];
    schedule_.kernels.push_back(kernel.compiled.symbol);
    step.condition = launch.condition ? operand(*launch.condition) : Operand{1};
    step.first_argument = schedule_.arguments.size();
    if (!step.condition.is_slot && step.condition.value == 0) return;
    step.resident_blocks = resident_blocks(line);
    // The cpu device starts a thread for each block.
    step.most_cooperative_blocks = lowering_.device.is_cpu() && lowering_.knows_device
                                       ? Operand{launch::most}
                                       : step.resident_blocks;
    step.grid = extent(launch.grid);
    step.stream = operand(launch.stream);
    for (std::size_t at = 0; at < launch.attributes.size(); ++at) {
      if (const auto& given = launch.attributes[at]) step.attribute_values[at] = operand(*given);
    }
    try {
      const auto arguments = match_arguments(
          lowering_, line, [this](const Expression& each) { return operand(each); });
      schedule_.arguments.insert(schedule_.arguments.end(), arguments.begin(), arguments.end());
      step.argument_count = arguments.size();
    } catch (const InputError&) {
      step.suits_kernel = false;
    }
  }

  void add_buffer(std::size_t index) {
    const Buffer& buffer = kt_.buffers[index];
    const ProbedType& element = lowering_.interface.buffers.at(index);
    // A scratch length speaks of a launch that is not compiled here, so allow for the most blocks.
    assumes_most_blocks_ = lowering_.of_references;
    launch::BufferUse& use = schedule_.buffers.emplace_back(
        launch::BufferUse{buffer.role, operand(buffer.length), element.bytes, launch::most});
    std::string& text = schedule_.buffer_texts.emplace_back();
    if (buffer.role == Buffer::Role::scratch && is_passed(index)) text = fill_of(lowering_, index);
    if (buffer.role != Buffer::Role::constant || lowering_.interface.symbols.empty()) return;
    const auto& [name, type] = lowering_.interface.symbols.at(symbols_++);
    if (type.is_pointer() || !holds_elements_of(type, element)) {
      throw InputError(buffer.position,
                       fmt::format("the symbol '{}' is of type {}, not {}", buffer.name, type.name,
                                   element.name),
                       "give the `constant` line the symbol's element type");
    }
    use.symbol_bytes = type.bytes;
    text = name;
  }

  [[nodiscard]] bool is_passed(std::size_t buffer) const {
    return std::ranges::any_of(schedule_.arguments, [&](const launch::Argument& each) {
      return each.source == launch::Argument::Source::buffer &&
             std::cmp_equal(each.operand.value, buffer);
    });
  }

  Operand resident_blocks(std::size_t line) {
    if (assumes_most_blocks_) return {32 * lowering_.device.sm_count};
    const Launch& launch = lowering_.lines()[line];
    launch::Step& step = schedule_.steps[line];
    step.block = extent(launch.block);
    step.shared_bytes = operand(launch.shared_bytes);
    const auto& [x, y, z] = step.block;
    if (!lowering_.knows_kernels || x.is_slot || y.is_slot || z.is_slot ||
        step.shared_bytes.is_slot)
      return instruction(launch::Op::resident_blocks, {static_cast<std::int64_t>(line)});
    return {lowering_.resident_blocks(
        line, {.block = {x.value, y.value, z.value}, .shared_bytes = step.shared_bytes.value})};
  }

  std::array<Operand, 3> extent(const std::array<Expression, 3>& axes) {
    return {operand(axes[0]), operand(axes[1]), operand(axes[2])};
  }

  Operand operand(const Expression& expression) {
    return operand(expression.tree(), expression.tree(), expression.tree().nodes.back());
  }

  Operand operand(const Tree& root, const Tree& tree, const Tree::Node& node) {
    using enum Expression::Tree::Op;
    const auto part = [&](std::size_t at) {
      return operand(root, tree, tree.nodes[node.operands.at(at)]);
    };
    const auto is_set = [&](std::size_t at) {
      return binary(launch::Op::not_equal, part(at), {0});
    };
    switch (node.op) {
      case constant:
        return {node.value};
      case size:
        return {node.value, true};
      case let:
        return let_operand(root, tree.lets[node.operands[0]].value.tree());
      case resident_blocks:
        return this->resident_blocks(
            assumes_most_blocks_ ? 0 : root.launch_of(tree.kernels[node.value]));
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
  Operand let_operand(const Tree& root, const Tree& definition) {
    const std::pair key(definition.uses.resident_blocks ? &root : nullptr, &definition);
    if (const auto known = lets_.find(key); known != lets_.end()) return known->second;
    const Operand value = operand(root, definition, definition.nodes.back());
    return lets_[key] = value;
  }

  template <class Arm>
  Operand choice(Operand test, Arm arm) {
    if (!test.is_slot) return arm(test.value != 0);
    const Operand if_true = arm(true);
    return instruction(launch::Op::conditional, test, if_true, arm(false));
  }

  Operand binary(launch::Op op, Operand left, Operand right) {
    const launch::Int known = left.is_slot || right.is_slot
                                  ? launch::undefined
                                  : launch::apply(op, left.value, right.value);
    return known.ok ? Operand{known.value} : instruction(op, left, right);
  }

  Operand instruction(launch::Op op, Operand a, Operand b = {}, Operand c = {}) {
    const auto [entry, is_new] = slots_.try_emplace(
        {static_cast<int>(op), a.value, a.is_slot, b.value, b.is_slot, c.value, c.is_slot},
        kt_.sizes.size() + schedule_.code.size());
    if (is_new) schedule_.code.push_back({op, {a, b, c}});
    return {entry->second, true};
  }

  const Lowering& lowering_;
  const Template& kt_;
  Scope scope_;
  Schedule schedule_;
  std::size_t symbols_ = 0;
  bool assumes_most_blocks_ = false;
  std::map<std::pair<const Tree*, const Tree*>, Operand> lets_;
  std::map<std::array<std::int64_t, 7>, std::int64_t> slots_;  // So that nothing is computed twice.
};

}  // namespace

Scope Lowering::scope() const {
  return {&instance.problem, &instance.configuration, facts_of(device),
          [&types = interface.sized_types](std::size_t type) { return types.at(type).bytes; }};
}

std::int64_t Lowering::resident_blocks(std::size_t line, const Geometry& geometry) const {
  const CompiledKernel& kernel = interface.kernels.at(line).compiled;
  if (block_obstacle(device, kernel, geometry)) return 0;
  return occupancy(device, kernel, geometry).blocks_per_sm * device.sm_count;
}

DeviceFacts facts_of(const DeviceInfo& device) {
  return {device.sm_count, device.l2_bytes, device.shared_bytes_per_block, device.arch};
}

Schedule lower(const Lowering& lowering) { return Lowerer(lowering).run(); }

}  // namespace tuner
