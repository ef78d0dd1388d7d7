#include "tuner/capture/record/symbol_names.hpp"

#include "tuner/backend/elf_file.hpp"

namespace tuner::capture {
namespace {

// The place of the bracket that opens the one with which `text` ends.
std::size_t start_of_last_list(std::string_view text, char open) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    if (text[at] == text.back()) ++depth;
    if (text[at] == open && --depth == 0) return at;
  }
  return text.size();
}

std::string without_spaces(std::string_view text) {
  std::string kept(text);
  std::erase(kept, ' ');
  return kept;
}

std::string declaration_of(const std::string& symbol) {
  std::string name = demangle(symbol);
  // The compilers put what is local to a file into namespaces of their own.
  for (const std::string_view scope : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (auto at = name.find(scope); at != std::string::npos; at = name.find(scope, at)) {
      const std::size_t end = name.find("::", at);
      if (end == std::string::npos) break;
      name.erase(at, end + 2 - at);
    }
  }
  return name;
}

// A function as a template argument is demangled as &(name(parameters)).
void drop_inner_parameters(std::string& name) {
  for (auto end = name.rfind("))"); end != std::string::npos && end > 0;
       end = name.rfind("))", end - 1)) {
    const std::size_t open = start_of_last_list(name.substr(0, end + 2), '(');
    if (open == 0 || open > end || name[open - 1] != '&') continue;
    std::string inner =
        name.substr(open + 1, start_of_last_list(name.substr(0, end + 1), '(') - open - 1);
    inner.erase(0, without_template_arguments(inner).rfind(' ') + 1);
    name.replace(open, end + 2 - open, inner);
    end = open;
  }
}

}  // namespace

std::string source_name(const std::string& symbol) {
  std::string name = declaration_of(symbol);
  if (name.ends_with(')')) name.resize(start_of_last_list(name, '('));
  if (!name.ends_with('>')) return name;
  // A template's symbol holds its return type, which may be an enable_if.
  name.erase(0, without_template_arguments(name).rfind(' ') + 1);
  drop_inner_parameters(name);
  return name;
}

std::string parameter_list(const std::string& symbol) {
  const std::string name = declaration_of(symbol);
  return name.ends_with(')') ? name.substr(start_of_last_list(name, '(')) : "";
}

std::string_view without_template_arguments(std::string_view name) {
  return name.ends_with('>') ? name.substr(0, start_of_last_list(name, '<')) : name;
}

bool is_named(const std::string& symbol, std::string_view wanted) {
  const std::string name = "::" + without_spaces(source_name(symbol));
  const std::string ending = "::" + without_spaces(wanted);
  return symbol == wanted || name.ends_with(ending) ||
         without_template_arguments(name).ends_with(ending);
}

}  // namespace tuner::capture
