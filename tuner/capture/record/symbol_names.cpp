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

}  // namespace

std::string source_name(const std::string& symbol) {
  std::string name = demangle(symbol);
  // The compilers put what is local to a file into namespaces of their own.
  for (const std::string_view scope : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (auto at = name.find(scope); at != std::string::npos; at = name.find(scope, at)) {
      const std::size_t end = name.find("::", at);
      if (end == std::string::npos) break;
      name.erase(at, end + 2 - at);
    }
  }
  if (name.ends_with(')')) name.resize(start_of_last_list(name, '('));
  constexpr std::string_view returned = "void ";
  return name.starts_with(returned) ? name.substr(returned.size()) : name;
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
