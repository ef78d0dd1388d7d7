#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// In single quotes, and cut short if it is long.
std::string quote(std::string_view text);

// "a, b, c", cut short if there are many.
std::string listing(const std::vector<std::string>& items);

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest(std::string_view word,
                                   const std::vector<std::string>& candidates);

// "did you mean 'x'?" if a candidate is close to `word`, else `otherwise`.
std::string suggest(std::string_view word, const std::vector<std::string>& candidates,
                    std::string_view otherwise);

}  // namespace tuner
