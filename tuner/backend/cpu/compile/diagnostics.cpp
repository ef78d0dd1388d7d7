#include "tuner/backend/cpu/compile/diagnostics.hpp"

#include <fmt/core.h>

#include <optional>
#include <set>
#include <vector>

#include "tuner/backend/cpu/compile/sources.hpp"
#include "tuner/backend/cpu/compile/stand_ins.hpp"
#include "tuner/backend/cpu/compile/unsupported.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cpu {
namespace {

// A line of the form `file:line:column: text`.
struct Message {
  std::string_view place;
  std::string_view text;
};

std::optional<Message> parse_message(std::string_view line) {
  for (std::size_t end = line.find(": "); end != std::string_view::npos;
       end = line.find(": ", end + 1)) {
    const std::string_view place = line.substr(0, end);
    const std::size_t colon = place.find_last_not_of("0123456789");
    if (colon != std::string_view::npos && colon + 1 < end && place[colon] == ':') {
      return Message{place, trim(line.substr(end + 1))};
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> error_text(std::string_view text) {
  constexpr std::string_view directive = "error: #error ";  // Our refusals use it too.
  if (text.starts_with(directive) && text.substr(directive.size()).starts_with(refusal_opening))
    return text.substr(directive.size());
  for (const std::string_view label : {"error: ", "fatal error: "}) {
    if (text.starts_with(label)) return text.substr(label.size());
  }
  return std::nullopt;
}

// An error inside a template of ours is the fault of the line that used it. g++ names that line
// before the error, and clang++ after it.
std::string_view users_place(const std::vector<Message>& messages, std::size_t error) {
  if (!is_internal_file(messages[error].place)) return messages[error].place;
  for (std::size_t i = error + 1; i < messages.size() && !error_text(messages[i].text); ++i) {
    const bool is_use = messages[i].text.starts_with("note: in ");
    if (is_use && !is_internal_file(messages[i].place)) return messages[i].place;
  }
  for (std::size_t i = error; i-- > 0;) {
    const bool is_use = messages[i].text.starts_with("required ");
    if (is_use && !is_internal_file(messages[i].place)) return messages[i].place;
  }
  return messages[error].place;
}

std::optional<std::string_view> undefined_symbol(std::string_view line) {
  constexpr std::string_view label = "undefined reference to ";
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view quoted = line.substr(at + label.size());
  return quoted.size() > 2 ? quoted.substr(1, quoted.size() - 2) : quoted;
}

}  // namespace

bool is_internal_file(std::string_view file) {
  return file.starts_with(include_folder) || contains(file, "/include/c++/");
}

std::string tidy_log(std::string_view output) {
  std::string log;
  std::set<std::string> seen;
  const auto add = [&](const std::string& line) {
    if (seen.insert(line).second) log += line;
  };
  std::vector<Message> messages;
  for (const std::string_view line : split(output, '\n')) {
    if (const auto symbol = undefined_symbol(line)) {
      add(fmt::format("error: '{}' is used but never defined\n", *symbol));
    } else if (const auto message = parse_message(line)) {
      messages.push_back(*message);
    }
  }
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto text = error_text(messages[i].text);
    if (!text) continue;
    const std::string_view place = users_place(messages, i);
    // Errors in what we append only follow from earlier ones.
    if (!log.empty() && place.starts_with(records_name)) break;
    if (contains(*text, "at end of input") || *text == "expected '}'") {
      add(fmt::format("{}:1:1: error: {}\n", end_of_source, *text));
      break;
    }
    if (contains(*text, "'always_inline'") && contains(*text, "body not available")) {
      const std::size_t name = text->find("' '") + 2;
      add(fmt::format("{}: error: the kernel {} has no body\n", place,
                      text->substr(name, text->rfind(':') - name)));
      continue;
    }
    add(fmt::format("{}: error: {}\n", place, *text));
    if (text->starts_with(refusal_opening)) break;
  }
  if (!log.empty()) return log;
  constexpr std::size_t most_shown = 2000;
  return fmt::format("error: the host compiler failed\n{}", output.substr(0, most_shown));
}

}  // namespace tuner::cpu
