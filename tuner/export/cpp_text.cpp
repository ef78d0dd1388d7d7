#include "tuner/export/cpp_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_alphanumeric(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

// Macros that compilers and the C library define, and names that the generated code relies on.
bool is_reserved(std::string_view name) {
  static const std::set<std::string_view> reserved = {
      "defined", "std",    "tuned",  "linux", "unix",    "i386", "errno",
      "stdin",   "stdout", "stderr", "NULL",  "EOF",     "NAN",  "INFINITY",
      "asm",     "typeof", "BUFSIZ", "_",     "RTLD_NOW"};
  return is_keyword(name) || reserved.contains(name) || name.starts_with("__") ||
         (name.size() > 1 && name[0] == '_' && name[1] >= 'A' && name[1] <= 'Z');
}

std::string escaped(std::string_view bytes, std::string_view also) {
  std::string text;
  for (const char letter : bytes) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain = code >= ' ' && code <= '~' && letter != '\\' && letter != '?';
    if (is_plain && also.find(letter) == std::string_view::npos) {
      text += letter;
    } else {
      text += fmt::format("\\{:03o}", code);
    }
  }
  return text;
}

}  // namespace

std::string string_literal(std::string_view bytes) { return '"' + escaped(bytes, "\"") + '"'; }

std::string comment_line(std::string_view text) { return "// " + escaped(text, "") + "\n"; }

std::string integer_text(std::int64_t number) {
  // C++ has no literal for the least integer.
  return number == std::numeric_limits<std::int64_t>::min() ? "(-9223372036854775807 - 1)"
                                                            : std::to_string(number);
}

std::string braced(const std::vector<std::string>& items) { return "{" + join(items, ", ") + "}"; }

std::string integer_list(const std::vector<std::int64_t>& numbers) {
  std::vector<std::string> texts(numbers.size());
  std::ranges::transform(numbers, texts.begin(), integer_text);
  return braced(texts);
}

std::string identifier(std::string_view text) {
  std::string name = text.empty() || is_digit(text.front()) ? "_" : "";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    name += code >= 0x80 ? fmt::format("x{:02x}", code)
                         : std::string(1, is_alphanumeric(letter) ? letter : '_');
  }
  return is_reserved(name) ? name + "_" : name;
}

std::string Identifiers::add(std::string_view text) {
  std::string name = identifier(text);
  while (!taken_.insert(name).second) name += '_';
  return name;
}

std::string Definitions::add(std::string_view before, const std::string& stem,
                             std::string_view after) {
  auto& known = names_[stem];
  const auto [entry, is_new] = known.try_emplace(fmt::format("{}\n{}", before, after),
                                                 fmt::format("{}_{}", stem, known.size()));
  if (is_new) text_ += fmt::format("{} {}{}\n", before, entry->second, after);
  return entry->second;
}

}  // namespace tuner
