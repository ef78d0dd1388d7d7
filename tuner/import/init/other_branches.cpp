#include "tuner/import/init/other_branches.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace tuner::init {
namespace {

struct Branch {
  std::size_t start;
  std::optional<bool> holds;
  std::ptrdiff_t open_braces = 0;
};

// Only for `#else`, and for a test of whether one macro is defined.
std::optional<bool> condition_holds(const SourceLine& line,
                                    const std::set<std::string_view>& defined) {
  if (line.keyword == "else") return true;
  std::vector<std::size_t> names;
  bool is_negated = line.keyword.ends_with("ndef");
  for (std::size_t at = 0; at < line.operands.size(); ++at) {
    if (line.operands[at].is("!")) is_negated = !is_negated;
    if (!line.operands[at].is_any({"!", "(", ")", "defined"})) names.push_back(at);
  }
  if (names.size() != 1 || !line.tests_existence(names.front())) return std::nullopt;
  return defined.contains(line.operands[names.front()].text) != is_negated;
}

std::optional<std::size_t> only_branch(const std::vector<Branch>& branches) {
  const auto first =
      std::ranges::find_if(branches, [](const Branch& each) { return each.holds.value_or(true); });
  if (first == branches.end() || (!first->holds && first->open_braces == 0)) return std::nullopt;
  return first - branches.begin();
}

}  // namespace

std::vector<bool> lines_passed_over(const Sources& sources) {
  std::vector<bool> passed_over(sources.lines.size());
  std::set<std::string_view> defined = {"__CUDACC__", "__CUDA_ARCH__", "__NVCC__", "__cplusplus"};
  std::vector<std::vector<Branch>> open;
  for (std::size_t at = 0; at < sources.lines.size(); ++at) {
    const SourceLine& line = sources.lines[at];
    if (line.opens_condition()) open.emplace_back();
    if (line.opens_condition() || line.continues_condition()) {
      open.back().push_back({at, condition_holds(line, defined)});
    } else if (line.closes_condition()) {
      const std::vector<Branch> branches = std::move(open.back());
      open.pop_back();
      const std::optional<std::size_t> only = only_branch(branches);
      for (std::size_t each = 0; only && each < branches.size(); ++each) {
        const std::size_t end = each + 1 < branches.size() ? branches[each + 1].start : at;
        for (std::size_t inside = branches[each].start; each != only && inside < end; ++inside)
          passed_over[inside] = true;
      }
      if (!open.empty()) open.back().back().open_braces += branches[only.value_or(0)].open_braces;
    } else if (line.keyword == "define") {
      const auto may_hold = [](const auto& level) { return level.back().holds.value_or(true); };
      if (std::ranges::all_of(open, may_hold)) defined.insert(token_at(line.operands, 0).text);
    } else if (line.keyword.empty() && !open.empty()) {
      open.back().back().open_braces += std::ranges::count(line.tokens, "{", &Token::text) -
                                        std::ranges::count(line.tokens, "}", &Token::text);
    }
  }
  return passed_over;
}

}  // namespace tuner::init
