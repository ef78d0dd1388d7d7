#include <set>

#include "tuner/language/source/code.hpp"
#include "tuner/language/syntax/cpp_names.hpp"

namespace tuner {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

// Whether the compiler or a system header may define or read a macro of this name.
bool is_system_macro(std::string_view name) {
  return is_library_name(name) || starts_with_any(name, {"_", "NDEBUG", "CUDA", "M_", "CUB_",
                                                         "CCCL", "THRUST_", "LIBCU", "NV"});
}

bool can_move_code(Tokens tokens, const std::set<std::string_view>& declared) {
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    const Token& next = token_at(tokens, index + 1);
    const Token& previous = token_at(tokens, index - 1);
    if (token.is_any({"__constant__", "__managed__", "__COUNTER__", "_Pragma"})) return false;
    const bool is_library =
        next.is_any({"std", "cuda", "cub", "thrust", "nvcuda", "cooperative_groups"});
    if (token.is("namespace") && is_library && !previous.is("using")) return false;
    const bool is_qualified =
        (previous.is_identifier() && !is_keyword(previous.text)) || previous.closing_angles() > 0;
    if (token.is("::") && !is_qualified && !is_library &&
        (declared.contains(next.text) || token_at(tokens, index + 2).is("::"))) {
      return false;
    }
  }
  return true;
}

// In a namespace, the source's own `min` would hide the library's instead of joining them.
bool hides_library(const Code::Declaration& declaration) {
  const auto is_library = [](const std::string& name) {
    return (is_library_name(name) && !builtin_size(name)) ||
           starts_with_any(name, {"atomic", "__"});
  };
  return std::ranges::any_of(declaration.names, is_library) ||
         (declaration.names.empty() && std::ranges::any_of(declaration.uses, [](const auto& use) {
            return use == "operator" || use == "##";
          }));
}

}  // namespace

bool can_hoist_includes(const Sources& sources, const Names& names) {
  std::set<std::string_view> from_options;
  for (const Definition& macro : sources.options.definitions) from_options.insert(macro.name);
  std::set<std::string_view> defined;
  bool has_system_macro = false;
  for (const SourceLine& line : sources.lines) {
    const Token& name = token_at(line.operands, line.is_tuner() ? 1 : 0);
    if (line.declares_macro() && names.macro(*names.find(name.text)).reaches_code) {
      defined.insert(name.text);
      has_system_macro = has_system_macro || is_system_macro(name.text);
    } else if (line.keyword == "define" && !line.is_guard) {
      if (is_system_macro(name.text) || from_options.contains(name.text)) return false;
      defined.insert(name.text);
    } else if (line.keyword == "undef") {
      if (!defined.contains(name.text)) return false;
    } else if (line.keyword == "pragma") {
      if (!name.is_any({"once", "unroll", "nounroll"})) return false;
    } else if (!line.system_header.empty()) {
      // Any other macro that a header trips over breaks it loudly, when the default is compiled.
      if (line.is_conditional || has_system_macro) return false;
    } else if (line.keyword == "include_next") {
      return false;
    }
  }
  return true;
}

bool is_relocatable(const Sources& sources, const Names& names) {
  const Code& code = names.kt().code;
  if (code.has_device_variables || std::ranges::any_of(code.declarations, hides_library)) {
    return false;
  }
  std::set<std::string_view> declared;
  for (const Code::Declaration& declaration : code.declarations) {
    declared.insert(declaration.names.begin(), declaration.names.end());
  }
  return code.includes_hoistable && std::ranges::all_of(sources.lines, [&](const SourceLine& line) {
           return line.is_tuner() || can_move_code(line.tokens, declared);
         });
}

}  // namespace tuner
