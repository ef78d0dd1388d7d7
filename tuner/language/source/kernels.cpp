#include "tuner/language/source/code.hpp"
#include "tuner/language/syntax/cpp_names.hpp"

namespace tuner {
namespace {

// The index after the token at `index` and, if it opens a bracket, all that is inside.
std::size_t skip(Tokens tokens, std::size_t index) {
  const bool opens = tokens[index].opens() || tokens[index].is("<");
  return (opens ? find_closing(tokens, index) : index) + 1;
}

std::string parameter_name(Tokens parameter) {
  std::string name;
  bool has_type = false;
  for (std::size_t index = 0; index < parameter.size() && !parameter[index].is("=");
       index = skip(parameter, index)) {
    const Token& token = parameter[index];
    const bool is_declarator = token.is("(") && token_at(parameter, index + 1).is_any({"*", "&"});
    if (is_declarator && token_at(parameter, index + 2).is_identifier()) {
      return std::string(parameter[index + 2].text);
    }
    if (!token.is_identifier()) continue;
    if (is_specifier(token.text)) {
      has_type = has_type || (is_type_keyword(token.text) && !token.is_any({"const", "volatile"}));
    } else if (has_type && is_free_name(parameter, index)) {
      name = token.text;
    } else {
      has_type = true;
    }
  }
  return name;
}

std::vector<std::string> parameter_names(Tokens list) {
  std::vector<std::string> names;
  if (list.empty() || (list.size() == 1 && list.front().is("void"))) return names;
  std::size_t start = 0;
  for (std::size_t index = 0; index < list.size(); index = skip(list, index)) {
    if (!list[index].is(",")) continue;
    names.push_back(parameter_name(list.subspan(start, index - start)));
    start = index + 1;
  }
  names.push_back(parameter_name(list.subspan(start)));
  return names;
}

}  // namespace

std::optional<Code::Kernel> read_kernel(Tokens declaration, const LexedFile& file) {
  const Tokens head = declaration.first(find_outside_brackets(declaration, "{"));
  // The last call-like name wins, as macros such as `BOUNDS(256)` come before the kernel's.
  const Token* name = nullptr;
  const Token* previous = nullptr;
  Tokens parameters;
  for (std::size_t index = 0; index < head.size(); index = skip(head, index)) {
    if (head[index].is("(") && previous != nullptr && skip(head, index) <= head.size()) {
      name = previous;
      parameters = head.subspan(index + 1, skip(head, index) - index - 2);
    }
    if (head[index].is("<")) continue;
    previous =
        head[index].is_identifier() && !is_specifier(head[index].text) ? &head[index] : nullptr;
  }
  if (name == nullptr) return std::nullopt;
  const Tokens shown(head.data(), parameters.data() + parameters.size() + 1);
  return Code::Kernel{std::string(name->text),
                      {as_written(shown), file.position(*name)},
                      parameter_names(parameters)};
}

}  // namespace tuner
