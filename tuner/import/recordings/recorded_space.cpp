#include "tuner/import/recordings/recorded_space.hpp"

#include <algorithm>

#include "search/scores.hpp"

namespace tuner::formats {
namespace {

using Param = Recording::Param;

std::optional<double> number_in(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

// One file may write a flag as true and false, and the other as 1 and 0.
std::optional<std::uint32_t> id_in(const Param& param, const Value& value) {
  auto found = param.ids.find(value);
  for (const bool flag : {false, true}) {
    if (found != param.ids.end()) break;
    if (value == Value(flag)) found = param.ids.find(std::int64_t{flag});
    if (value == Value(std::int64_t{flag})) found = param.ids.find(flag);
  }
  return found == param.ids.end() ? std::nullopt : std::optional(found->second);
}

// A param that two recordings share.
struct Match {
  std::size_t ours = 0;
  std::size_t theirs = 0;
  std::vector<std::optional<std::uint32_t>> indices;  // On our axis, of each of their ids.
};

// The values of the shared params in a row of theirs, unless one of them is not in our space.
std::optional<search::Point> shared_part(const Recording::Row& row,
                                         const std::vector<Match>& matches) {
  search::Point part;
  for (const Match& match : matches) {
    const auto index = match.indices[row.ids[match.theirs]];
    if (!index) return std::nullopt;
    part.push_back(*index);
  }
  return part;
}

search::PointMap<search::Outcome> best_outcomes(const Recording& other,
                                                const std::vector<Match>& matches) {
  search::PointMap<search::Outcome> outcomes;
  for (const Recording::Row& row : other.rows()) {
    const auto part = shared_part(row, matches);
    if (!part) continue;
    search::Outcome& best = outcomes[*part];
    if (search::beats(row.time_ms, best)) best = row.time_ms;
  }
  return outcomes;
}

}  // namespace

RecordedSpace::RecordedSpace(const Recording& recording)
    : recording_(recording), space_(build_space()) {}

search::Space RecordedSpace::build_space() {
  std::vector<search::Axis> axes;
  for (const Param& param : recording_.params()) {
    search::Axis& axis = axes.emplace_back(search::Axis{param.name, {}, {}});
    auto& indices = indices_.emplace_back(param.ids.size());
    for (const auto& [value, id] : param.ids) {
      indices[id] = static_cast<std::uint32_t>(axis.labels.size());
      axis.labels.push_back(to_text(value));
      if (const auto number = number_in(value)) axis.numbers.push_back(*number);
    }
    if (axis.numbers.size() != axis.labels.size()) axis.numbers.clear();
  }
  std::vector<search::Point> points;
  const auto& rows = recording_.rows();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    search::Point& point = points.emplace_back(axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i) point[i] = indices_[i][rows[row].ids[i]];
    std::size_t& kept = rows_.try_emplace(point, row).first->second;
    if (!rows[kept].time_ms && rows[row].time_ms) kept = row;
  }
  return search::Space::of_points(std::move(axes), std::move(points));
}

search::Prior RecordedSpace::prior_from(const Recording& other) const {
  std::vector<Match> matches;
  for (std::size_t ours = 0; ours < indices_.size(); ++ours) {
    const Param& param = recording_.params()[ours];
    const auto theirs = std::ranges::find(other.params(), param.name, &Param::name);
    if (theirs == other.params().end()) continue;
    Match match{ours, static_cast<std::size_t>(theirs - other.params().begin()), {}};
    match.indices.resize(theirs->ids.size());
    for (const auto& [value, id] : theirs->ids) {
      if (const auto our_id = id_in(param, value)) match.indices[id] = indices_[ours][*our_id];
    }
    matches.push_back(std::move(match));
  }
  if (matches.empty()) return {};

  const auto outcomes = best_outcomes(other, matches);
  search::Prior prior;
  search::Point part(matches.size());
  for (std::size_t index = 0; index < size(); ++index) {
    search::Point point = space_.at(index);
    std::ranges::transform(matches, part.begin(), [&](const Match& m) { return point[m.ours]; });
    const auto found = outcomes.find(part);
    if (found != outcomes.end()) prior.emplace_back(std::move(point), found->second);
  }
  return prior;
}

}  // namespace tuner::formats
