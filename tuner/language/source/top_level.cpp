#include "tuner/language/source/top_level.hpp"

#include "tuner/language/syntax/cpp_names.hpp"

namespace tuner {
namespace {

// The index of the `{` if `code` starts a namespace or an `extern "C"` block, else 0.
std::size_t scope_opening(Tokens code) {
  if (code[0].is("extern") && token_at(code, 2).is("{")) return 2;
  std::size_t index = code[0].is("inline") ? 1 : 0;
  if (!token_at(code, index).is("namespace")) return 0;
  while (token_at(code, index).is_identifier() || token_at(code, index).is("::")) ++index;
  return token_at(code, index).is("{") ? index : 0;
}

TopLevel first_declaration(Tokens code) {
  TopLevel found{.tokens = code};
  bool has_body = false;
  bool has_initializer = false;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const Token& token = code[index];
    const Token& previous = token_at(code, index - 1);
    bool ends = token.is(";");
    if (token.is("=") && !previous.is("operator")) has_initializer = true;
    if (token.is("(") && !has_body && !has_initializer &&
        (previous.is("operator") || !is_specifier(previous.text))) {
      found.is_function = true;
    }
    if (token.is("{") && !has_body) {
      found.head = code.first(index);
      found.body = inside_brackets(code, index);
      has_body = true;
    }
    if (token.opens() || (token.is("<") && previous.is("template"))) {
      index = find_closing(code, index);
      // In a constructor, `member{…}` comes before the body.
      ends =
          token.is("{") && found.is_function && !token_at(code, index + 1).is_any({",", "{", ";"});
    }
    if (ends && index < code.size()) {
      found.tokens = code.first(index + 1);
      break;
    }
  }
  if (!has_body) found.head = found.tokens;
  return found;
}

}  // namespace

std::vector<TopLevel> split_top_level(Tokens code) {
  std::vector<TopLevel> declarations;
  std::vector<std::string> scopes = {""};
  while (!code.empty()) {
    if (const std::size_t brace = scope_opening(code); brace != 0) {
      const std::size_t start = code[0].is("namespace") ? 1 : 2;
      const std::string name = canonical(code.subspan(start, brace - start));
      scopes.push_back(scopes.back() + (name.empty() ? name : name + "::"));
      code = code.subspan(brace + 1);
    } else if (code[0].is("}")) {
      if (scopes.size() > 1) scopes.pop_back();
      code = code.subspan(1);
    } else {
      declarations.emplace_back(first_declaration(code)).scope = scopes.back();
      code = code.subspan(declarations.back().tokens.size());
    }
  }
  return declarations;
}

std::vector<Tokens> split_at_commas(Tokens list, bool in_types) {
  std::vector<Tokens> parts;
  std::size_t start = 0;
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (list[index].is(",")) {
      parts.push_back(list.subspan(start, index - start));
      start = index + 1;
    } else if (list[index].opens() || (in_types && list[index].is("<"))) {
      index = find_closing(list, index);
    }
  }
  if (start < list.size()) parts.push_back(list.subspan(start));
  return parts;
}

Tokens inside_brackets(Tokens tokens, std::size_t open) {
  return tokens.subspan(open + 1, find_closing(tokens, open) - open - 1);
}

}  // namespace tuner
