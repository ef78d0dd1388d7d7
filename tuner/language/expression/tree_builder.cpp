#include "tuner/language/expression/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "tuner/language/expression/macro_value.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

using Tree = Expression::Tree;
using Index = TreeBuilder::Index;

// Returns whether it was new.
bool insert_sorted(std::vector<std::size_t>& indices, std::size_t index) {
  const auto place = std::ranges::lower_bound(indices, index);
  if (place != indices.end() && *place == index) return false;
  indices.insert(place, index);
  return true;
}

// The kernels that `wanted` spells in full, or else without their template arguments.
std::vector<std::size_t> find_kernels(const std::vector<std::string>& kernels,
                                      const std::string& wanted) {
  std::vector<std::size_t> whole;
  std::vector<std::size_t> bare;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (kernels[index] == wanted) whole.push_back(index);
    if (kernels[index].starts_with(wanted + "<")) bare.push_back(index);
  }
  return whole.empty() ? bare : whole;
}

Tree::Op op_of(const Name& macro) {
  return macro.kind == Name::Kind::fixed ? Tree::Op::fixed : Tree::Op::param;
}

}  // namespace

Index TreeBuilder::constant(const Token& token, std::int64_t value) {
  return add(token, {.value = value}, leaf_digest(std::to_string(value)));
}

Index TreeBuilder::literal(const Token& token, const Literal& value) {
  tree_.literals.push_back(value);
  return add(token, {.op = Op::literal, .value = std::ssize(tree_.literals) - 1},
             leaf_digest(is_integer(value) ? std::to_string(value.integer) : "=" + value.text));
}

Index TreeBuilder::variable(const Token& token) {
  const Name* name = names_.find(token.text);
  if (name == nullptr) {
    const Name* owner = names_.find_macro_or_flag(token.text);
    if (owner == nullptr) fail_unknown(token);
    return flag(token, *owner);
  }
  if (name->kind == Name::Kind::let) return let(token, *name);
  if (name->kind == Name::Kind::size) {
    use(token, {Op::size, name->index, std::string(token.text)});
    return add(token, {.op = Op::size, .value = static_cast<std::int64_t>(name->index)},
               leaf_digest(token.text));
  }
  if (!name->is_macro()) {
    file_.fail(
        token,
        fmt::format("{} '{}' cannot be part of an expression", kind_name(name->kind), token.text),
        "pass it alone, or a buffer as `x + EXPR`; expressions use sizes, params, `fixed` and "
        "`let`");
  }
  const std::vector<Literal>& values = names_.macro(*name).values;
  if (std::ranges::none_of(values, is_integer)) {
    file_.fail(token, fmt::format("the values of '{}' are not integers", token.text),
               fmt::format("it can only be compared with one of them, as in `{} == {}`", token.text,
                           values.front().text));
  }
  return macro(token, *name);
}

Index TreeBuilder::macro(const Token& token, const Name& name) {
  use_macro(token, name);
  return add(token, {.op = op_of(name), .value = static_cast<std::int64_t>(name.index)},
             leaf_digest(names_.macro(name).name));
}

Index TreeBuilder::device(const Token& property) {
  require_variable(property);
  tree_.uses.device = true;
  std::vector<std::string> known;
  for (const Op op : {Op::sm_count, Op::l2_bytes, Op::shared_bytes, Op::arch}) {
    known.emplace_back(spelling(op));
    if (property.is(known.back())) {
      return add(property, {.op = op}, leaf_digest("device." + known.back()));
    }
  }
  file_.fail(property, "unknown property of the device " + quote(property.text),
             suggest(property.text, known, "the properties are " + listing(known)));
}

Index TreeBuilder::size_of(Tokens type) {
  const Token& first = type.front();
  const bool is_plain = std::ranges::none_of(type, [&](const Token& token) {
    return vocabulary_.is_source_macro(token.text) || names_.find(token.text) != nullptr;
  });
  if (is_plain || type.back().is("*")) {
    if (const auto size = builtin_size(canonical(type))) return constant(first, *size);
  }
  const Name* name = names_.find(first.text);
  if (type.size() == 1 && name != nullptr && name->is_macro() &&
      std::ranges::all_of(names_.macro(*name).values, [&](const Literal& value) {
        return builtin_size(value.text) && !vocabulary_.is_source_macro(value.text);
      })) {
    return size_of_macro(first, *name);
  }
  return size_of_type(type);
}

Index TreeBuilder::size_of_macro(const Token& token, const Name& name) {
  for (const Literal& value : names_.macro(name).values) {
    tree_.type_sizes.emplace_back(value.text, *builtin_size(value.text));
  }
  return add(token, {.op = Op::size_of_macro, .operands = {macro(token, name)}},
             Hasher().add("sizeof").add(token.text).hex(), 2);
}

Index TreeBuilder::size_of_type(Tokens type) {
  const Token& first = type.front();
  const std::string text = canonical(type);
  if (place_.is_constant || vocabulary_.sized_types == nullptr) {
    file_.fail(first, "the size of " + quote(text) + " is not known here",
               "here sizeof takes only built-in types");
  }
  Hasher digest;
  digest.add("sizeof").add(text);
  for (std::size_t index = 0; index < type.size(); ++index) {
    const Token& token = type[index];
    if (const Name* owner = names_.find_macro_or_flag(token.text)) use_macro(token, *owner);
    const Name* name = is_free_name(type, index) ? names_.find(token.text) : nullptr;
    if (name == nullptr || name->is_macro()) continue;
    if (name->kind != Name::Kind::let || !is_compile_time(names_.kt().lets[name->index].value)) {
      file_.fail(token, fmt::format("{} '{}' is not a type", kind_name(name->kind), token.text),
                 "sizeof takes a type, such as sizeof(float)");
    }
    const Tree& definition = names_.kt().lets[name->index].value.tree();
    use_let(token, definition);
    digest.add(definition.digest);
  }
  std::vector<Snippet>& types = *vocabulary_.sized_types;
  const std::int64_t index = std::ranges::find(types, text, &Snippet::text) - types.begin();
  if (index == std::ssize(types)) types.push_back({text, file_.position(first)});
  if (types.size() > limits::names) {
    file_.fail(first, fmt::format("sizeof of more types than the limit of {}", limits::names),
               "split the template");
  }
  insert_sorted(tree_.uses.sized_types, index);
  return add(first, {.op = Op::size_of_type, .value = index}, digest.hex());
}

Index TreeBuilder::resident_blocks(const Token& call, Tokens kernel) {
  const std::string text = canonical(kernel);
  Tree::Kernel found{find_kernels(vocabulary_.launched_kernels, text),
                     find_kernels(vocabulary_.reference_kernels, text)};
  if (place_.allows_resident_blocks && found.launches.empty() && found.references.empty()) {
    file_.fail(
        kernel.front(), "no line launches " + quote(text),
        suggest(text, vocabulary_.launched_kernels, "name a kernel as its launch line does"));
  }
  use_kernels(call, !found.launches.empty(), !found.references.empty());
  tree_.kernels.push_back(std::move(found));
  return add(call, {.op = Op::resident_blocks, .value = std::ssize(tree_.kernels) - 1},
             Hasher().add("resident_blocks").add(text).hex());
}

Index TreeBuilder::file_length(const Token& call, Tree::File file) {
  if (!place_.allows_files) {
    file_.fail(call, fmt::format("length(...) may not appear in {}", place_.name),
               "give it to a `size`, which callers pass, and use that");
  }
  const std::string digest =
      Hasher().add("length").add(file.path).add(file.axis.value_or(-1)).hex();
  tree_.uses.files = true;
  tree_.files.push_back(std::move(file));
  return add(call, {.op = Op::file_length, .value = std::ssize(tree_.files) - 1}, digest);
}

Index TreeBuilder::operation(const Token& token, Op op, std::initializer_list<Index> operands) {
  Tree::Node node{.op = op};
  std::ranges::copy(operands, node.operands.begin());
  Hasher digest;
  digest.add(spelling(op));
  std::size_t depth = 0;
  for (const Index operand : operands) {
    digest.add(digests_[operand]);
    depth = std::max(depth, depths_[operand]);
  }
  return add(token, node, digest.hex(), depth + 1);
}

Expression TreeBuilder::finish(Tokens written) {
  tree_.owner = place_.owner;
  tree_.depth = depths_.back();
  tree_.text = as_written(written);
  tree_.digest = digests_.back();
  tree_.position = file_.position(written.front());
  return Expression(std::make_shared<const Tree>(std::move(tree_)));
}

Index TreeBuilder::add(const Token& token, Tree::Node node, std::string digest, std::size_t depth) {
  if (depth > limits::expression_depth) {
    file_.fail(token,
               fmt::format("the expression, with its `let`s, is deeper than the limit of {}",
                           limits::expression_depth),
               "simplify it");
  }
  node.line = token.line;
  node.column = token.column;
  tree_.nodes.push_back(node);
  digests_.push_back(std::move(digest));
  depths_.push_back(depth);
  return tree_.nodes.size() - 1;
}

Index TreeBuilder::let(const Token& token, const Name& name) {
  const Let& definition = names_.kt().lets[name.index];
  const Tree& tree = definition.value.tree();
  use_let(token, tree);
  const auto slot = static_cast<Index>(tree_.lets.size());
  tree_.lets.push_back(definition);
  return add(token, {Op::let, {slot}, static_cast<std::int64_t>(name.index)}, tree.digest,
             tree.depth + 1);
}

Index TreeBuilder::flag(const Token& token, const Name& name) {
  const Macro& owner = names_.macro(name);
  const std::vector<std::string> flags = flag_names(owner);
  const auto found = std::ranges::find(flags, token.text);
  if (found == flags.end()) {
    file_.fail(token, "unknown name " + quote(token.text),
               suggest(token.text, flags, "compare " + owner.name + " with one of its values"));
  }
  return operation(token, Op::same,
                   {macro(token, name), literal(token, owner.values[found - flags.begin()])});
}

void TreeBuilder::use(const Token& token, const Tree::Input& input) {
  if (input.op == Op::param && !place_.allows_params) {
    fail_param_in_problem(file_, token, names_.kt().params[input.index], place_.name);
  }
  require_variable(token);
  Uses& uses = tree_.uses;
  auto& indices = input.op == Op::size    ? uses.sizes
                  : input.op == Op::param ? uses.params
                                          : uses.fixed;
  if (insert_sorted(indices, input.index)) tree_.inputs.push_back(input);
}

void TreeBuilder::use_macro(const Token& token, const Name& name) {
  use(token, {op_of(name), name.index, names_.macro(name).name});
}

void TreeBuilder::use_let(const Token& token, const Tree& definition) {
  const Uses& uses = definition.uses;
  for (const Tree::Input& input : definition.inputs) use(token, input);
  if (uses.resident_blocks) {
    use_kernels(token, definition.kernels_are_launched, definition.kernels_are_references);
  }
  if (uses.device || !uses.sized_types.empty()) require_variable(token);
  for (const std::size_t type : uses.sized_types) insert_sorted(tree_.uses.sized_types, type);
  tree_.uses.device = tree_.uses.device || uses.device;
}

void TreeBuilder::use_kernels(const Token& token, bool are_launched, bool are_references) {
  if (!place_.allows_resident_blocks) {
    file_.fail(token, fmt::format("resident_blocks may not appear in {}", place_.name),
               "it is known only in a grid, a launch's arguments and a scratch length");
  }
  if (!place_.is_let && !(place_.owner.is_reference ? are_references : are_launched)) {
    file_.fail(token,
               fmt::format("resident_blocks needs the kernel of a `{}` line here",
                           place_.owner.is_reference ? "reference" : "launch"),
               "launches and references are compiled apart, and cannot name each other");
  }
  tree_.uses.resident_blocks = true;
  tree_.kernels_are_launched = tree_.kernels_are_launched && are_launched;
  tree_.kernels_are_references = tree_.kernels_are_references && are_references;
}

void TreeBuilder::require_variable(const Token& token) const {
  if (!place_.is_constant) return;
  file_.fail(token,
             fmt::format("{} is not a constant, so it may not appear in {}", quote(token.text),
                         place_.name),
             "write numbers; `require` can then narrow the values of a param");
}

void TreeBuilder::fail_unknown(const Token& token) const {
  std::string hint = suggest(token.text, names_.all(),
                             "declare it above this line with `size`, `param`, `fixed` or `let`");
  if (vocabulary_.is_source_macro(token.text)) {
    hint = "expressions do not see the source's macros; declare it with `fixed` instead";
  } else if (builtin_size(token.text) || token.is("static_cast")) {
    hint = "leave casts out: expressions are 64-bit, and arguments are converted for you";
  }
  file_.fail(token, "unknown name " + quote(token.text), hint);
}

}  // namespace tuner
