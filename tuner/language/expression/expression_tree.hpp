#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// The operations of an expression. Operands come before their users, so the root is the last node.
struct Expression::Tree {
  enum class Op : std::uint8_t {
    // Leaves. Node::value is the number, or the index of what is named.
    constant,
    size,
    param,
    fixed,
    let,      // Its definition is lets[operands[0]].
    literal,  // In `literals`. Only an operand of `same` or `differs`.
    sm_count,
    l2_bytes,
    shared_bytes,
    arch,
    size_of_type,     // In Template::sized_types.
    resident_blocks,  // In `kernels`.
    file_length,      // In `files`.
    // One operand.
    size_of_macro,  // Of the built-in type that a param or a `fixed` names.
    negate,
    logical_not,
    complement,
    // Two operands.
    same,  // Like `differs`, compares params, `fixed` values and literals of any kind.
    differs,
    logical_and,
    logical_or,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    shift_left,
    shift_right,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    bit_and,
    bit_xor,
    bit_or,
    ceil_div,
    round_up,
    min,
    max,
    // Three operands.
    conditional
  };

  struct Node {
    Op op = Op::constant;
    std::array<std::uint32_t, 3> operands{};
    std::int64_t value = 0;
    int line = 1;
    int column = 1;
  };

  // A size, a param or a `fixed` on which the value depends.
  struct Input {
    Op op;
    std::size_t index;
    std::string name;
  };

  // The lines that the K of a resident_blocks(K) could mean.
  struct Kernel {
    std::vector<std::size_t> launches;
    std::vector<std::size_t> references;
  };

  struct File {
    std::string path;
    std::optional<std::size_t> axis;
  };

  // The `launch` or `reference` line that an expression is on.
  struct Owner {
    bool is_reference = false;
    std::optional<std::size_t> index;
  };

  std::vector<Node> nodes;
  std::vector<Let> lets;
  std::vector<Literal> literals;
  std::vector<Kernel> kernels;
  std::vector<File> files;
  std::vector<std::pair<std::string, std::int64_t>> type_sizes;  // Known to size_of_macro.
  Owner owner;

  // These take in the `let`s.
  std::vector<Input> inputs;
  Uses uses;
  std::size_t depth = 0;
  bool kernels_are_launched = true;
  bool kernels_are_references = true;

  std::string text;
  std::string digest;
  Position position;

  // The argument of Scope::resident_blocks for a kernel of this tree or of one of its `let`s.
  [[nodiscard]] std::size_t launch_of(const Kernel& kernel) const;
};

// How C++ or a template writes an operation that has operands, or a property of the device.
std::string_view spelling(Expression::Tree::Op op);

// The same operation in a schedule, from `add` on.
constexpr launch::Op schedule_op(Expression::Tree::Op op) {
  return static_cast<launch::Op>(static_cast<int>(op) -
                                 static_cast<int>(Expression::Tree::Op::add));
}
static_assert(schedule_op(Expression::Tree::Op::conditional) == launch::Op::conditional);

// The value of one node of `tree`, which is `root` or one of its `let`s. Throws InputError.
std::int64_t evaluate_node(const Expression::Tree& root, const Expression::Tree& tree,
                           const Expression::Tree::Node& node, const Scope& scope);

Expression constant_expression(std::int64_t value, const Position& position);

// The digest of an expression that is only a number or a name. Digests are part of cache keys.
std::string leaf_digest(std::string_view text);

}  // namespace tuner
