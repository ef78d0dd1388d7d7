#include "tuner/api/parameters.hpp"

#include <algorithm>
#include <map>

#include "tuner/api/signature.hpp"
#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/language/instance.hpp"
#include "tuner/planning/planner.hpp"

namespace tuner {
namespace {

using Tree = Expression::Tree;

// Writes a length as a product of Terms in which only the sizes are left open.
class ShapeWriter {
 public:
  ShapeWriter(const Expression& length, const Scope& scope) : root_(length.tree()), scope_(scope) {}

  std::vector<runtime::Term> write() {
    add_factors(root_, root_.nodes.back());
    return terms_ > most_terms ? std::vector<runtime::Term>() : std::move(factors_);
  }

 private:
  // A chain of `let`s can stand for exponentially many.
  static constexpr std::size_t most_terms = 200;

  static std::size_t operand_count(Tree::Op op) {
    if (op < Tree::Op::negate || op == Tree::Op::same || op == Tree::Op::differs) return 0;
    return op < Tree::Op::same ? 1 : op < Tree::Op::conditional ? 2 : 3;
  }

  static const Tree& definition_of(const Tree& tree, const Tree::Node& let) {
    return tree.lets[let.operands[0]].value.tree();
  }

  static bool has_size(const Tree& tree, const Tree::Node& node) {
    if (node.op == Tree::Op::let) return !definition_of(tree, node).uses.sizes.empty();
    return node.op == Tree::Op::size ||
           std::ranges::any_of(std::span(node.operands).first(operand_count(node.op)),
                               [&](std::uint32_t at) { return has_size(tree, tree.nodes[at]); });
  }

  void add_factors(const Tree& tree, const Tree::Node& node) {
    if (++terms_ > most_terms) return;
    if (node.op == Tree::Op::let) {
      const Tree& definition = definition_of(tree, node);
      add_factors(definition, definition.nodes.back());
    } else if (node.op == Tree::Op::multiply) {
      add_factors(tree, tree.nodes[node.operands[0]]);
      add_factors(tree, tree.nodes[node.operands[1]]);
    } else {
      factors_.push_back(term_of(tree, node));
    }
  }

  runtime::Term term_of(const Tree& tree, const Tree::Node& node) {
    if (++terms_ > most_terms) return {};
    if (!has_size(tree, node)) return constant_of(tree, node);
    if (node.op == Tree::Op::size) return {"size", node.value};
    if (node.op == Tree::Op::let) {
      const Tree& definition = definition_of(tree, node);
      return term_of(definition, definition.nodes.back());
    }
    runtime::Term term{std::string(spelling(node.op))};
    for (const std::uint32_t at : std::span(node.operands).first(operand_count(node.op)))
      term.operands.push_back(term_of(tree, tree.nodes[at]));
    return term;
  }

  runtime::Term constant_of(const Tree& tree, const Tree::Node& node) try {
    return {"constant", evaluate_node(root_, tree, node, scope_)};
  } catch (const InputError&) {
    terms_ = most_terms + 1;  // It may be on the side of a `?:` that is never taken.
    return {};
  }

  const Tree& root_;
  const Scope& scope_;
  std::vector<runtime::Term> factors_;
  std::size_t terms_ = 0;
};

runtime::Parameter parameter_of(const std::string& name, runtime::Parameter::Role role,
                                const ProbedType& type) {
  const auto builtin = type.is_pointer() ? std::nullopt : type.builtin();
  const auto bytes = static_cast<std::uint32_t>(type.bytes);
  return {.name = name,
          .role = role,
          .type_name = type.name,
          .type = builtin ? type_of(builtin->scalar)
                          : runtime::Type{runtime::Type::Kind::structure, bytes},
          .bytes = bytes};
}

runtime::Parameter::Role public_role(Buffer::Role role) {
  using enum runtime::Parameter::Role;
  if (role == Buffer::Role::constant) return constant;
  return role == Buffer::Role::in ? in : role == Buffer::Role::out ? out : inout;
}

}  // namespace

std::vector<runtime::Parameter> parameters_of(const Template& kt, const std::vector<Literal>& fixed,
                                              const std::function<const DeviceInfo&()>& device,
                                              const std::function<const Interface&()>& interface) {
  const Problem problem{std::vector<std::int64_t>(kt.sizes.size()), fixed};
  Configuration any;
  for (const Macro& param : kt.params) any.push_back(param.values.front());
  const auto type_at = [&](const Snippet& type, std::vector<ProbedType> Interface::* list,
                           std::size_t index) {
    const std::string name = Instance{kt, problem, any}.expand(type.text);
    const auto builtin = builtin_type(name);
    return builtin ? probed(*builtin, name) : (interface().*list).at(index);
  };

  std::map<int, runtime::Parameter> by_line;
  for (std::size_t index = 0; index < kt.buffers.size(); ++index) {
    const Buffer& buffer = kt.buffers[index];
    if (buffer.role == Buffer::Role::scratch || buffer.built_from) continue;
    const Scope scope{
        .problem = &problem,
        .device = buffer.length.uses().device ? facts_of(device()) : DeviceFacts{},
        .size_of = [&](std::size_t type) { return interface().sized_types.at(type).bytes; }};
    runtime::Parameter& parameter = by_line[buffer.position.line] = parameter_of(
        buffer.name, public_role(buffer.role), type_at(buffer.type, &Interface::buffers, index));
    parameter.shape = ShapeWriter(buffer.length, scope).write();
    parameter.is_optional = buffer.is_optional;
    parameter.has_init = !std::holds_alternative<std::monostate>(buffer.init);
    parameter.is_partly_compared = buffer.count_buffer.has_value();
  }
  for (std::size_t index = 0; index < kt.values.size(); ++index) {
    const Value& value = kt.values[index];
    if (value.origin == Value::Origin::launcher) continue;
    runtime::Parameter& parameter = by_line[value.position.line] =
        parameter_of(value.name, runtime::Parameter::Role::value,
                     type_at(value.type, &Interface::values, index));
    parameter.is_optional = value.origin == Value::Origin::either;
  }
  std::vector<runtime::Parameter> parameters;
  parameters.reserve(by_line.size());
  for (auto& [line, parameter] : by_line) parameters.push_back(std::move(parameter));
  return parameters;
}

}  // namespace tuner
