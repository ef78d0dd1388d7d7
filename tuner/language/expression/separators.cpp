#include "tuner/language/expression/separators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_leading_group(std::string_view text) {
  return is_all_digits(text) && text.size() <= 3 && text.front() != '0';
}

// With any fraction or suffix after it.
bool is_later_group(std::string_view text) {
  return text.size() >= 3 && is_all_digits(text.substr(0, 3)) && !is_all_digits(text.substr(3, 1));
}

// `1_000` and `1.000.000`, which are single tokens.
bool has_inner_separators(std::string_view text) {
  const char mark = text.find('_') != std::string_view::npos ? '_' : '.';
  const std::vector<std::string_view> groups = split(text, mark);
  return groups.size() >= (mark == '.' ? 3U : 2U) && is_leading_group(groups[0]) &&
         std::all_of(groups.begin() + 1, groups.end(), is_later_group);
}

// The groups of digits from tokens[0] on, with the commas between them.
Tokens groups_at(Tokens tokens) {
  std::size_t length = is_leading_group(tokens[0].text) ? 1 : 0;
  while (length != 0) {
    const std::size_t next = length + (token_at(tokens, length).is(",") ? 1 : 0);
    if (!is_later_group(token_at(tokens, next).text)) break;
    length = next + 1;
  }
  return tokens.first(length);
}

std::string without_marks(Tokens number) {
  std::string digits = as_written(number);
  const std::string_view marks = number.size() == 1 ? "._" : ", ";
  std::erase_if(digits, [&](char each) { return marks.find(each) != std::string_view::npos; });
  return digits;
}

// As the sizes in a list are: 200, 384, 257.
bool is_round(unsigned size) {
  return size % 10 == 0 || size % 16 == 0 || std::has_single_bit(size - 1) ||
         std::has_single_bit(size + 1);
}

// Whether groups of digits with commas between them make much more sense as one number.
bool reads_as_one_size(Tokens groups) {
  constexpr std::size_t most_digits = 18;
  const std::string digits = without_marks(groups);
  if (groups.size() < 3 || digits.size() > most_digits || !is_all_digits(digits)) return false;
  const std::uint64_t whole = std::stoull(digits);
  if (whole % (1 << 16) == 0 || std::has_single_bit(whole)) return true;
  if (groups.size() == 3) return groups[0].text == groups[2].text;
  return std::ranges::none_of(groups.subspan(1), [](const Token& group) {
    return !group.is(",") && is_round(std::stoi(std::string(group.text)));
  });
}

[[noreturn]] void fail_separated(const LexedFile& file, Tokens number, std::string_view or_else) {
  file.fail(number[0], quote(as_written(number)) + " has thousands separators",
            fmt::format("write {}{}", without_marks(number), or_else));
}

}  // namespace

void reject_separators(const LexedFile& file, Tokens tokens) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].kind != Token::Kind::number) continue;
    if (has_inner_separators(tokens[at].text)) fail_separated(file, tokens.subspan(at, 1), "");
    const Tokens groups = groups_at(tokens.subspan(at));
    // No list has a value that starts with 0, or two values with no comma between them.
    for (std::size_t index = 1; index < groups.size(); ++index) {
      if (groups[index].is(",")) continue;
      if (!groups[index - 1].is(",")) fail_separated(file, groups, "; a list needs commas");
      if (groups[index].text.starts_with('0'))
        fail_separated(file, groups, "; a comma starts another value");
    }
    if (!groups.empty()) at += groups.size() - 1;
  }
}

void reject_split_sizes(const LexedFile& file, Tokens tokens) {
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    depth += int{tokens[at].opens()} - int{tokens[at].closes()};
    const bool goes_on = token_at(tokens, at - 1).is(",") && !tokens[at].spaced;
    if (depth != 0 || goes_on) continue;
    Tokens groups = groups_at(tokens.subspan(at));
    if (groups.size() < 3) continue;
    const auto space = std::ranges::find_if(groups.subspan(1), &Token::spaced);
    groups = groups.first(space - groups.begin());
    if (groups.back().is(",")) groups = groups.first(groups.size() - 1);
    if (reads_as_one_size(groups))
      fail_separated(file, groups, "; for a list of sizes, put a space after each comma");
  }
}

}  // namespace tuner
