#include "tuner/report/explain/failures.hpp"

#include <algorithm>
#include <map>

namespace tuner {
namespace {

std::string cause_of(const Outcome& outcome) {
  std::string cause(name_of(outcome.status));
  bool in_number = false;
  for (const char letter :
       std::string_view(outcome.message).substr(0, outcome.message.find_first_of("\n;"))) {
    const std::string_view number_letters = in_number ? "0123456789.,e+-" : "0123456789-";
    in_number = number_letters.find(letter) != std::string_view::npos;
    if (!in_number) cause += letter;
  }
  return cause;
}

}  // namespace

std::vector<FailureGroup> group_failures(std::span<const Evaluation> evaluations) {
  std::vector<FailureGroup> groups;
  std::map<std::string, std::size_t> positions;
  for (const Evaluation& evaluation : evaluations) {
    if (evaluation.outcome.ok()) continue;
    const auto [position, is_new] = positions.emplace(cause_of(evaluation.outcome), groups.size());
    if (is_new) groups.push_back({&evaluation});
    ++groups[position->second].count;
  }
  std::ranges::stable_sort(groups, std::greater(), &FailureGroup::count);
  return groups;
}

}  // namespace tuner
