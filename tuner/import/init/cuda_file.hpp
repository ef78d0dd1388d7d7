#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tuner/language/parse.hpp"
#include "tuner/language/source/sources.hpp"
#include "tuner/language/source/top_level.hpp"
#include "tuner/support/scalar.hpp"

namespace tuner::init {

// A parameter of a kernel or of its template, or a variable.
struct Variable {
  std::string name;
  std::string type;  // Without qualifiers; of one element, if it is a pointer or an array.
  int indirections = 0;
  bool is_const = false;        // Of the elements.
  std::vector<Tokens> extents;  // Of an array.
  Tokens initializer;
};

// Of a declaration with one declarator.
Variable read_variable(Tokens declaration);

struct KernelDefinition {
  std::string name;
  std::string scope;
  Position position;
  std::vector<Variable> template_parameters;  // The type of a type parameter is "typename".
  std::vector<Variable> parameters;
  Tokens tokens;
  Tokens body;
  std::vector<Tokens> pragmas;  // Those of Kernel Launcher above it, from the first action on.
};

std::vector<Variable> template_parameters_of(const TopLevel& declaration);
// Of a function or a class.
std::string_view declared_name(const TopLevel& declaration);

// A macro without parameters, or a constant at the top level.
struct NamedConstant {
  std::string name;
  Tokens value;
  Position position;
  bool is_macro = false;
  bool is_default = false;  // Between `#ifndef NAME` and `#endif`.
};

// What an existing CUDA source file and its headers declare. All Tokens view this object.
class CudaFile {
 public:
  explicit CudaFile(const std::filesystem::path& path,
                    const SourceFlags& flags = {});  // Throws InputError.
  CudaFile(const CudaFile&) = delete;
  CudaFile& operator=(const CudaFile&) = delete;

  // Follows typedefs and macros.
  [[nodiscard]] std::optional<BuiltinType> builtin(std::string type) const;
  [[nodiscard]] bool has_macro(std::string_view name) const;
  // Whether it means the same outside the function in which it stands.
  [[nodiscard]] bool is_global(Tokens expression) const;

  // Whether a macro or a function of that name may assign to its argument at `index`.
  [[nodiscard]] bool may_assign(std::string_view callee, std::size_t index) const;

  std::vector<TopLevel> declarations;
  std::vector<KernelDefinition> kernels;  // Those of the file itself come first.
  std::vector<NamedConstant> constants;
  std::vector<Variable> symbols;  // In constant memory, with no initializer.
  // The numbers that #if lines compare a name with.
  std::map<std::string, std::set<std::int64_t>> compared;

 private:
  void read_lines();
  void read_condition(Tokens condition);
  void read_function(const TopLevel& function);
  void read_declaration(const TopLevel& declaration);
  [[nodiscard]] const LexedFile& file_of(const Token& token) const;

  Sources sources_;
  std::vector<Token> code_;
  std::vector<const LexedFile*> origins_;       // Of each of code_.
  std::multimap<std::size_t, Tokens> pragmas_;  // By the place in code_ that follows.
  std::map<std::string, std::string> aliases_ = {
      {"uint", "unsigned"}, {"ushort", "unsigned short"}, {"ulong", "unsigned long"}};
  std::set<std::string_view> assigning_macros_;
  std::multimap<std::string_view, std::size_t> reference_parameters_;  // By function.
};

bool is_assignment(const Token& token);
bool has_token(Tokens tokens, std::string_view spelling);

}  // namespace tuner::init
