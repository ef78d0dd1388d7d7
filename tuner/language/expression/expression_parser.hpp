#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/language/expression/names.hpp"
#include "tuner/language/syntax/cursor.hpp"

namespace tuner {

// All that an expression can name.
struct Vocabulary {
  explicit Vocabulary(const Template& kt) : names(kt) {}

  Names names;
  // Where new operands of sizeof go; null once the template is finished.
  std::vector<Snippet>* sized_types = nullptr;
  // The K of every such line, later ones too, with canonical spacing.
  std::vector<std::string> launched_kernels;
  std::vector<std::string> reference_kernels;

  [[nodiscard]] bool is_source_macro(std::string_view name) const {
    const std::vector<std::string>& macros = names.kt().code.defined_macros;
    return std::binary_search(macros.begin(), macros.end(), name);
  }
};

// Where an expression stands, and so what it may use.
struct Place {
  std::string name;  // For messages: "the length of 'x'".
  bool allows_params = false;
  bool allows_resident_blocks = false;
  bool is_constant = false;
  bool is_let = false;
  Expression::Tree::Owner owner;
  bool allows_files = false;
  bool allows_ranges = false;
};

// Reads one EXPR, and stops at the first token that cannot continue it.
Expression parse_expression(Cursor& cursor, const Vocabulary& vocabulary, const Place& place);

// Reads a path in double quotes.
std::string parse_path(Cursor& cursor, std::string_view usage);

// Reads an EXPR that uses no variable, and evaluates it. `name` is that of the Place.
std::int64_t parse_constant(Cursor& cursor, const Vocabulary& vocabulary, std::string name);

}  // namespace tuner
