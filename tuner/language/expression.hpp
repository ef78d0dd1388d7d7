#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tuner/language/literal.hpp"
#include "tuner/launch/schedule.hpp"
#include "tuner/support/error.hpp"

namespace tuner {

using launch::DeviceFacts;

// The meaning of the names in an expression. Only those that it uses need be given.
struct Scope {
  const Problem* problem = nullptr;
  const Configuration* configuration = nullptr;
  DeviceFacts device;
  // The size of a type that only a compiler knows, by its index in Template::sized_types.
  std::function<std::int64_t(std::size_t)> size_of;
  // By index in Template::launches, or in Template::references for an expression of those.
  std::function<std::int64_t(std::size_t)> resident_blocks;
};

// What an expression depends on, through its `let`s too. Indices are sorted and distinct.
struct Uses {
  std::vector<std::size_t> params;
  std::vector<std::size_t> sizes;
  std::vector<std::size_t> fixed;
  std::vector<std::size_t> sized_types;
  bool device = false;
  bool resident_blocks = false;
  bool files = false;
};

// An EXPR with its names resolved. Cheap to copy.
class Expression {
 public:
  struct Tree;

  Expression() = default;
  explicit Expression(std::shared_ptr<const Tree> tree) : tree_(std::move(tree)) {}

  // Throws InputError on overflow or division by zero, naming the values at which it happened.
  [[nodiscard]] std::int64_t evaluate(const Scope& scope) const;

  [[nodiscard]] const Uses& uses() const;
  [[nodiscard]] const Position& position() const;
  // As the user wrote it.
  [[nodiscard]] const std::string& text() const;
  // Equal for expressions that differ only in spacing, brackets or the `let`s that they go through.
  [[nodiscard]] std::string digest() const;

  [[nodiscard]] const Tree& tree() const { return *tree_; }

 private:
  std::shared_ptr<const Tree> tree_;
};

}  // namespace tuner
