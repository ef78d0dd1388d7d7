#include "tuner/language/syntax/wording.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/language/limits.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// Swapping two neighbours counts as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] != to[j - 1])});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string quote(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 100);
  while (length < text.size() && length > 0 && (text[length] & 0xc0) == 0x80) --length;
  return std::string("'")
      .append(text.substr(0, length))
      .append(length < text.size() ? "...'" : "'");
}

std::string listing(const std::vector<std::string>& items) {
  constexpr std::size_t most = 20;
  std::string text;
  for (std::size_t index = 0; index < std::min(items.size(), most); ++index) {
    text.append(index > 0 ? ", " : "").append(items[index]);
  }
  return items.size() > most ? text + ", ..." : text;
}

std::optional<std::string> closest(std::string_view word,
                                   const std::vector<std::string>& candidates) {
  if (word.size() > limits::name_length) return std::nullopt;
  const std::string wanted = lowercase(word);
  std::optional<std::string> best;
  std::size_t to_beat = word.size() / 3 + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > 2 * word.size()) continue;
    const std::string lower = lowercase(candidate);
    const bool is_longer_form = lower.size() > 1 && wanted.starts_with(lower);
    const std::size_t distance =
        std::min(edit_distance(wanted, lower), is_longer_form ? word.size() / 3 : to_beat);
    if (distance >= to_beat) continue;
    to_beat = distance;
    best = candidate;
  }
  return best;
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view otherwise) {
  const auto best = closest(word, candidates);
  return best ? "did you mean " + quote(*best) + "?" : std::string(otherwise);
}

}  // namespace tuner
