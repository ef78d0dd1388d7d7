#include "tuner/language/expression/expression_tree.hpp"

#include <algorithm>
#include <memory>

#include "tuner/support/hash.hpp"

namespace tuner {

using Op = Expression::Tree::Op;

std::size_t Expression::Tree::launch_of(const Kernel& kernel) const {
  const std::vector<std::size_t>& lines = owner.is_reference ? kernel.references : kernel.launches;
  if (owner.index && std::ranges::find(lines, *owner.index) != lines.end()) return *owner.index;
  return lines.at(0);
}

std::string_view spelling(Op op) {
  using enum Expression::Tree::Op;
  static constexpr auto spellings =
      std::to_array<std::pair<Op, std::string_view>>({{sm_count, "sm_count"},
                                                      {l2_bytes, "l2_bytes"},
                                                      {shared_bytes, "shared_bytes"},
                                                      {arch, "arch"},
                                                      {size_of_macro, "sizeof"},
                                                      {negate, "-"},
                                                      {logical_not, "!"},
                                                      {complement, "~"},
                                                      {same, "=="},
                                                      {differs, "!="},
                                                      {logical_and, "&&"},
                                                      {logical_or, "||"},
                                                      {add, "+"},
                                                      {subtract, "-"},
                                                      {multiply, "*"},
                                                      {divide, "/"},
                                                      {remainder, "%"},
                                                      {shift_left, "<<"},
                                                      {shift_right, ">>"},
                                                      {less, "<"},
                                                      {less_equal, "<="},
                                                      {greater, ">"},
                                                      {greater_equal, ">="},
                                                      {equal, "=="},
                                                      {not_equal, "!="},
                                                      {bit_and, "&"},
                                                      {bit_xor, "^"},
                                                      {bit_or, "|"},
                                                      {ceil_div, "ceil_div"},
                                                      {round_up, "round_up"},
                                                      {min, "min"},
                                                      {max, "max"},
                                                      {conditional, "?"}});
  for (const auto& entry : spellings) {
    if (entry.first == op) return entry.second;
  }
  return {};
}

Expression constant_expression(std::int64_t value, const Position& position) {
  auto tree = std::make_shared<Expression::Tree>();
  tree->nodes.push_back({.value = value, .line = position.line, .column = position.column});
  tree->depth = 1;
  tree->text = std::to_string(value);
  tree->digest = leaf_digest(tree->text);
  tree->position = position;
  return Expression(std::move(tree));
}

std::string leaf_digest(std::string_view text) { return Hasher().add(text).hex(); }

const Uses& Expression::uses() const { return tree_->uses; }
const Position& Expression::position() const { return tree_->position; }
const std::string& Expression::text() const { return tree_->text; }
std::string Expression::digest() const { return tree_->digest; }

}  // namespace tuner
