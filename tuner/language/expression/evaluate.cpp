#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <limits>
#include <stdexcept>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/launch/plan.hpp"

namespace tuner {
namespace {

using Tree = Expression::Tree;
using Node = Tree::Node;
using Op = Tree::Op;

enum class Fault { overflow, division_by_zero, bad_shift, not_an_integer, unknown_type };

// The message and the hint.
std::pair<std::string_view, std::string_view> explain(Fault fault) {
  switch (fault) {
    case Fault::overflow:
      return {"integer overflow", "every step must fit in a signed 64-bit integer"};
    case Fault::division_by_zero:
      return {"division by zero", "guard it, as in `b != 0 && a % b == 0` or `b ? a / b : 0`"};
    case Fault::bad_shift:
      return {"shift out of range", "the count must be from 0 to 63, or the result overflows"};
    case Fault::not_an_integer:
      return {"arithmetic on a value that is not an integer",
              "such a value can only be compared, with == or !="};
    case Fault::unknown_type:
      break;
  }
  return {"sizeof of a type that is not built in", "add the type to the values in the template"};
}

// One evaluation. It allocates nothing, and computes each `let` at most once.
class Evaluation {
 public:
  Evaluation(const Tree& root, const Scope& scope) : root_(root), scope_(scope) {}

  std::int64_t value(const Tree& tree, const Node& node) {
    switch (node.op) {
      case Op::constant:
        return node.value;
      case Op::size:
        return problem().sizes.at(node.value);
      case Op::param:
      case Op::fixed:
      case Op::literal:
        return integer(tree, node);
      case Op::let:
        return let(tree, node);
      case Op::sm_count:
        return scope_.device.sm_count;
      case Op::l2_bytes:
        return scope_.device.l2_bytes;
      case Op::shared_bytes:
        return scope_.device.shared_bytes;
      case Op::arch:
        return scope_.device.arch;
      case Op::size_of_type:
        return scope_.size_of(node.value);
      case Op::resident_blocks:
        return scope_.resident_blocks(root_.launch_of(tree.kernels[node.value]));
      case Op::file_length:
        return file_length(tree, node);
      case Op::size_of_macro:
        return size_of_macro(tree, node);
      case Op::negate:
        return combine(tree, node, Op::subtract, 0, operand(tree, node, 0));
      case Op::logical_not:
        return operand(tree, node, 0) == 0;
      case Op::complement:
        return ~operand(tree, node, 0);
      case Op::same:
      case Op::differs:
        return same_value(literal(tree, tree.nodes[node.operands[0]]),
                          literal(tree, tree.nodes[node.operands[1]])) == (node.op == Op::same);
      case Op::logical_and:
        return operand(tree, node, 0) != 0 && operand(tree, node, 1) != 0;
      case Op::logical_or:
        return operand(tree, node, 0) != 0 || operand(tree, node, 1) != 0;
      case Op::conditional:
        return operand(tree, node, operand(tree, node, 0) != 0 ? 1 : 2);
      default:
        const std::int64_t left = operand(tree, node, 0);
        return combine(tree, node, node.op, left, operand(tree, node, 1));
    }
  }

 private:
  std::int64_t operand(const Tree& tree, const Node& node, std::size_t which) {
    const Node& child = tree.nodes[node.operands[which]];
    if (child.op == Op::constant) return child.value;
    return child.op == Op::param ? integer(tree, child) : value(tree, child);
  }

  std::int64_t combine(const Tree& tree, const Node& node, Op op, std::int64_t left,
                       std::int64_t right) const {
    const launch::Int result = launch::apply(schedule_op(op), left, right);
    if (result.ok) return result.value;
    if ((op == Op::shift_left || op == Op::shift_right) && !launch::within(right, 0, 63))
      fail(tree, node, Fault::bad_shift);
    fail(tree, node, right == 0 ? Fault::division_by_zero : Fault::overflow);
  }

  std::int64_t let(const Tree& tree, const Node& node) {
    if (!known_[node.value]) {
      const Tree& definition = tree.lets[node.operands[0]].value.tree();
      lets_[node.value] = value(definition, definition.nodes.back());
      known_[node.value] = true;
    }
    return lets_[node.value];
  }

  [[nodiscard]] std::int64_t file_length(const Tree& tree, const Node& node) const {
    const Position where{tree.position.file, node.line, node.column};
    if (!problem().data) throw InputError(where, "no files are at hand here", "give this size");
    const auto& [path, axis] = tree.files[node.value];
    return problem().data->length(path, axis, where);
  }

  [[nodiscard]] std::int64_t size_of_macro(const Tree& tree, const Node& node) const {
    const std::string& type = literal(tree, tree.nodes[node.operands[0]]).text;
    for (const auto& [listed, size] : tree.type_sizes) {
      if (listed == type) return size;
    }
    const auto size = builtin_size(type);
    if (!size) fail(tree, node, Fault::unknown_type);
    return *size;
  }

  [[nodiscard]] std::int64_t integer(const Tree& tree, const Node& node) const {
    const Literal& found = literal(tree, node);
    if (!is_integer(found)) fail(tree, node, Fault::not_an_integer);
    return found.integer;
  }

  [[nodiscard]] const Literal& literal(const Tree& tree, const Node& node) const {
    if (node.op == Op::literal) return tree.literals[node.value];
    if (node.op == Op::fixed) return problem().fixed.at(node.value);
    if (scope_.configuration == nullptr) throw std::logic_error("the scope has no configuration");
    return scope_.configuration->at(node.value);
  }

  [[nodiscard]] const Problem& problem() const {
    if (scope_.problem == nullptr) throw std::logic_error("the scope has no problem");
    return *scope_.problem;
  }

  [[noreturn]] void fail(const Tree& tree, const Node& node, Fault fault) const {
    const auto [what, hint] = explain(fault);
    std::string message = fmt::format("{} in {}", what, quote(tree.text));
    if (!tree.inputs.empty()) message += " at";
    for (const Tree::Input& input : tree.inputs) {
      const Node leaf{.op = input.op, .value = static_cast<std::int64_t>(input.index)};
      message += fmt::format(" {}={}", input.name,
                             input.op == Op::size ? std::to_string(problem().sizes.at(input.index))
                                                  : literal(tree, leaf).text);
    }
    throw InputError({tree.position.file, node.line, node.column}, message, hint);
  }

  const Tree& root_;
  const Scope& scope_;
  std::bitset<limits::lets> known_;
  std::array<std::int64_t, limits::lets> lets_;  // Left uninitialised: see known_.
};

}  // namespace

std::int64_t evaluate_node(const Tree& root, const Tree& tree, const Node& node,
                           const Scope& scope) {
  return Evaluation(root, scope).value(tree, node);
}

std::int64_t Expression::evaluate(const Scope& scope) const {
  return Evaluation(*tree_, scope).value(*tree_, tree_->nodes.back());
}

}  // namespace tuner
