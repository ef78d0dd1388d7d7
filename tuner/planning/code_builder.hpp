#pragma once

#include <map>

#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/planning/lower.hpp"

namespace tuner {

// Turns EXPRs into the operands of a schedule. What does not depend on the sizes is worked out at
// once; the rest is added to the schedule's code.
class CodeBuilder {
 public:
  using Operand = launch::Operand;

  CodeBuilder(const Lowering& lowering, Schedule& schedule)
      : lowering_(lowering), scope_(lowering.scope()), schedule_(schedule) {}

  Operand operand(const Expression& expression);
  std::array<Operand, 3> extent(const std::array<Expression, 3>& axes);
  Operand binary(launch::Op op, Operand left, Operand right);
  Operand length_of(std::size_t buffer);
  // It also sets that step's block and shared bytes.
  Operand resident_blocks(std::size_t line);

 private:
  using Tree = Expression::Tree;

  Operand operand(const Tree& root, const Tree& tree, const Tree::Node& node);
  Operand let_operand(const Tree& root, const Tree& definition);
  template <class Arm>
  Operand choice(Operand test, Arm arm);
  Operand instruction(launch::Op op, Operand a, Operand b = {}, Operand c = {});

  const Lowering& lowering_;
  Scope scope_;
  Schedule& schedule_;
  bool assumes_most_blocks_ = false;
  std::map<std::pair<const Tree*, const Tree*>, Operand> lets_;
  std::map<std::array<std::int64_t, 7>, std::int64_t> slots_;  // So that nothing is computed twice.
};

}  // namespace tuner
