#pragma once

// Just enough of PTX to insert code into it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuner::ptx {

struct Statement {
  enum class Kind { directive, instruction, label, open_scope, close_scope };

  Kind kind;
  std::string text;  // With its `;` or `:`, and without comments.

  // Names, numbers and dotted words such as ".shared" or "st.shared::cta.f32".
  [[nodiscard]] std::vector<std::string_view> words() const;
  // Of an instruction: the first word after any predicate.
  [[nodiscard]] std::string_view opcode() const;
};

struct Function {
  std::string name;
  std::string header;  // All before the body.
  bool is_kernel = false;
  std::vector<Statement> body;  // Without its outer braces.
};

// What is at the top level: a declaration, or a function with its body.
struct Item {
  std::optional<Statement> declaration;
  Function function;
};

// Leaves out the version, the target and all debugging information.
std::vector<Item> parse(std::string_view text);

// A source that NVRTC compiles to the module, which has no version or target.
std::string as_cuda_source(const std::string& module);

struct SharedVariable {
  std::string name;
  std::optional<std::int64_t> bytes;  // Empty for dynamic shared memory.
};

std::optional<SharedVariable> shared_variable_in(const Statement& statement);

}  // namespace tuner::ptx
