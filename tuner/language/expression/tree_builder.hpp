#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "tuner/language/expression/expression_parser.hpp"
#include "tuner/language/expression/expression_tree.hpp"

namespace tuner {

// Gives meaning to what the parser finds: resolves names, holds them to the rules of the place,
// and tracks uses, depth and digests. Each function adds a node and returns its index.
class TreeBuilder {
 public:
  using Index = std::uint32_t;
  using Op = Expression::Tree::Op;

  TreeBuilder(const LexedFile& file, const Vocabulary& vocabulary, const Place& place)
      : file_(file), vocabulary_(vocabulary), names_(vocabulary.names), place_(place) {}

  Index constant(const Token& token, std::int64_t value);
  Index literal(const Token& token, const Literal& value);
  // A name that is to be used as an integer.
  Index variable(const Token& token);
  // A param or a `fixed`, whatever its values.
  Index macro(const Token& token, const Name& name);
  Index device(const Token& property);
  Index size_of(Tokens type);
  Index resident_blocks(const Token& call, Tokens kernel);
  Index file_length(const Token& call, Expression::Tree::File file);
  Index operation(const Token& token, Op op, std::initializer_list<Index> operands);

  // The node added last is the root.
  Expression finish(Tokens written);

 private:
  Index add(const Token& token, Expression::Tree::Node node, std::string digest,
            std::size_t depth = 1);
  Index let(const Token& token, const Name& name);
  Index flag(const Token& token, const Name& name);
  Index size_of_macro(const Token& token, const Name& name);
  Index size_of_type(Tokens type);
  void use(const Token& token, const Expression::Tree::Input& input);
  void use_macro(const Token& token, const Name& name);
  void use_let(const Token& token, const Expression::Tree& definition);
  void use_kernels(const Token& token, bool are_launched, bool are_references);
  void require_variable(const Token& token) const;
  [[noreturn]] void fail_unknown(const Token& token) const;

  const LexedFile& file_;
  const Vocabulary& vocabulary_;
  const Names& names_;
  const Place& place_;
  Expression::Tree tree_;
  std::vector<std::string> digests_;
  std::vector<std::size_t> depths_;
};

}  // namespace tuner
