#include "tuner/planning/probed_type.hpp"

#include <charconv>

#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// The index of the `>` that closes a list which begins at the start of `text`.
std::size_t end_of_list(std::string_view text) {
  int depth = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '<') ++depth;
    if (text[at] == '>' && --depth == 0) return at;
  }
  return text.size();
}

std::string_view take_last_argument(std::string_view& list) {
  const std::size_t comma = list.rfind(',');
  const std::string_view argument = trim(list.substr(comma + 1));
  list = list.substr(0, comma);
  return argument;
}

std::int64_t number_in(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// What follows the last template argument list, where the declarator is.
std::size_t start_of_tail(std::string_view name) { return name.rfind('>') + 1; }

}  // namespace

bool ProbedType::is_pointer() const {
  return name.find('*', start_of_tail(name)) != std::string_view::npos;
}

std::string ProbedType::element() const {
  std::string_view text = name;
  if (const std::size_t extent = text.find('[', start_of_tail(text));
      extent != std::string_view::npos) {
    text = trim(text.substr(0, extent));
  }
  for (const std::string_view suffix : {"(*)", "restrict", "*", " volatile", " const"}) {
    if (text.ends_with(suffix)) text = trim(text.substr(0, text.size() - suffix.size()));
  }
  return std::string(text);
}

std::optional<BuiltinType> ProbedType::builtin() const {
  return builtin_type(is_enum ? "int" + std::to_string(8 * bytes) + "_t" : element());
}

ProbedType probed(BuiltinType type, std::string_view name) {
  const auto bytes = static_cast<std::int64_t>(type.size());
  return {std::string(name), bytes, bytes};
}

std::vector<ProbedType> parse_probed_types(std::string_view demangled) {
  constexpr std::string_view opening = "tuner_type<";
  std::vector<ProbedType> types;
  for (auto at = demangled.find(opening); at != std::string_view::npos;
       at = demangled.find(opening)) {
    demangled.remove_prefix(at + opening.size());
    std::string_view list = demangled.substr(0, end_of_list(demangled));
    ProbedType& type = types.emplace_back();
    type.is_enum = take_last_argument(list) == "true";
    type.pointee_bytes = number_in(take_last_argument(list));
    type.bytes = number_in(take_last_argument(list));
    type.name = trim(list);
  }
  return types;
}

}  // namespace tuner
