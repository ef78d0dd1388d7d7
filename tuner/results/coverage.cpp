#include "tuner/results/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/language/problems.hpp"
#include "tuner/support/json.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

std::string corner_text(const Template& kt, const SizeRange::Sizes& sizes) {
  std::vector<std::string> parts;
  parts.reserve(sizes.size());
  for (std::size_t at = 0; at < sizes.size(); ++at)
    parts.push_back(fmt::format("{}={}", kt.sizes.at(at), sizes[at]));
  return join(parts, " ");
}

std::string tuple_text(const std::vector<std::string>& items) {
  return items.size() == 1 ? items.front() : "(" + join(items, ", ") + ")";
}

}  // namespace

std::string checked_sizes_text(const Template& kt, const SizeRange& range) {
  if (range.most.empty()) return "at the tuned size";
  std::vector<std::string> corners;
  corners.reserve(range.most.size());
  for (const SizeRange::Sizes& sizes : range.most) corners.push_back(corner_text(kt, sizes));
  if (std::ranges::count(range.least, 0) == std::ssize(range.least))
    return "up to " + join(corners, " or ");
  return fmt::format("from {} to {}", corner_text(kt, range.least), join(corners, " or "));
}

nlohmann::ordered_json range_json(const Template& kt, const std::optional<SizeRange>& range) {
  if (!range) return nullptr;
  const auto by_name = [&](const SizeRange::Sizes& sizes) {
    Json json = Json::object();
    for (std::size_t at = 0; at < sizes.size(); ++at) json[kt.sizes.at(at)] = sizes[at];
    return json;
  };
  Json most = Json::array();
  for (const SizeRange::Sizes& sizes : range->most) most.push_back(by_name(sizes));
  return {{"least", by_name(range->least)}, {"most", most}};
}

std::string how_to_widen(const Template& kt, const Problem& problem) {
  if (has_sizes_from_files(kt))
    return "to widen the range, add a data set of such sizes to `data` and tune again";
  std::vector<std::string> values;
  values.reserve(problem.sizes.size());
  for (const std::int64_t size : problem.sizes) values.push_back(std::to_string(size));
  return fmt::format("to widen the range, add `#pragma tuner verify {} = {}` and tune again",
                     tuple_text(kt.sizes), tuple_text(values));
}

std::string undone_text(const Buffer& output) {
  if (output.role == Buffer::Role::out) {
    return fmt::format("no `launch` line runs at these sizes, so '{}' would not be written",
                       output.name);
  }
  return fmt::format(
      "the grid is empty at these sizes, so '{}' would not be updated; if that is right, rule the "
      "`launch` line out with an `if`",
      output.name);
}

std::string earlier_checks_notice(const Template& kt) {
  return fmt::format(
      "a verdict of {} passed only an earlier version's checks, and has no range of sizes; the "
      "next `tuner run` will check it by the new rules",
      kt.name);
}

}  // namespace tuner
