#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/syntax/lexed_file.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// What a directive has declared: an index into the list of that kind in the Template.
struct Name {
  enum class Kind { size, fixed, param, let, buffer, value };

  Kind kind;
  std::size_t index;
  int line;

  [[nodiscard]] bool is_macro() const { return kind == Kind::fixed || kind == Kind::param; }
};

// "size", "param" and so on.
std::string_view kind_name(Name::Kind kind);

// The names of a template, which may still be growing.
class Names {
 public:
  explicit Names(const Template& kt);

  [[nodiscard]] const Template& kt() const { return kt_; }
  [[nodiscard]] const Name* find(std::string_view name) const;
  // The param or `fixed` called `name`, or of which `name` has the form of a `P_IS_x` flag.
  [[nodiscard]] const Name* find_macro_or_flag(std::string_view name) const;
  [[nodiscard]] const Macro& macro(const Name& name) const;
  [[nodiscard]] std::vector<std::string> all() const;
  [[nodiscard]] std::vector<std::string> all(Name::Kind kind) const;

  // Fails if the name is taken or reserved, or there are too many of its kind.
  void declare(const LexedFile& file, const Token& token, Name::Kind kind, std::size_t index);
  // Fails if `token` could not be declared.
  void check_available(const LexedFile& file, const Token& token) const;

 private:
  const Template& kt_;
  std::map<std::string, Name, std::less<>> names_;
};

// Whether a `let` is known at compile time, so that it can stand in a type or a template argument.
bool is_compile_time(const Expression& value);

// The error for a param where the problem is described. `token` is the param, or leads to it.
[[noreturn]] void fail_param_in_problem(const LexedFile& file, const Token& token,
                                        const Macro& param, std::string_view place);

}  // namespace tuner
