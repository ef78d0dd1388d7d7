#include "tuner/results/sharing/absolute_paths.hpp"

#include <algorithm>

namespace tuner {
namespace {

constexpr std::string_view path_enders = " \t\r\n\"'`:,;()<>[]*";

// The quote that opens just before `at`, as in "/a b" and "-I/a b"; or 0.
char quote_before(std::string_view text, std::size_t at) {
  std::string_view before = text.substr(0, at);
  if (before.ends_with("-I")) before.remove_suffix(2);
  return before.ends_with('"') || before.ends_with('\'') ? before.back() : '\0';
}

std::size_t end_of_path(std::string_view text, std::size_t at, char quote) {
  const std::size_t closing = quote == 0 ? std::string_view::npos : text.find(quote, at);
  if (closing < text.find('\n', at)) return closing;
  while (at < text.size() && path_enders.find(text[at]) == std::string_view::npos)
    at += text.substr(at).starts_with("\\ ") ? 2 : 1;
  return at;
}

}  // namespace

bool may_start_path(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  return before.empty() || before.ends_with("-I") || before.ends_with("-L") ||
         before.ends_with("\u2018") || before.ends_with("file://") ||
         std::string_view(" \t\n\"'`(<[=,").find(before.back()) != std::string_view::npos;
}

std::string replace_absolute_paths(
    std::string_view text, PathsIn kind,
    const std::function<std::string(const std::string&)>& replacement) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = text.find('/'); at != std::string_view::npos;
       at = text.find('/', std::max(at + 1, copied))) {
    const char quote = quote_before(text, at);
    if (!may_start_path(text, at) || (kind == PathsIn::code && quote != '"')) continue;
    const std::size_t end = end_of_path(text, at, quote);
    if (end < at + 2 || text[at + 1] == '/' || text[at + 1] == ' ') continue;
    result.append(text.substr(copied, at - copied));
    result += replacement(std::string(text.substr(at, end - at)));
    copied = end;
  }
  return result.append(text.substr(copied));
}

}  // namespace tuner
