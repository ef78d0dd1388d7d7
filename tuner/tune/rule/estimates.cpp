#include "tuner/tune/rule/estimates.hpp"

#include <cmath>

#include "search/interpolation.hpp"
#include "tuner/tune/rule/sampling.hpp"

namespace tuner {
namespace {

// How much slower still a hopeless configuration is says nothing of where it starts to win.
constexpr double most_ratio = 2;

// A time tends to jump just past a power of two, and where a size is less round.
std::vector<double> features_of(const ShapeSet& shapes, const Problem& problem) {
  std::vector<double> features;
  for (const std::size_t axis : shapes.axes()) {
    const double octaves = std::log2(static_cast<double>(problem.sizes[axis]));
    features.insert(features.end(), {2 * octaves, std::ceil(octaves),
                                     static_cast<double>(halvings(problem.sizes[axis])) / 4});
  }
  return features;
}

}  // namespace

std::vector<TimeTable::Row> estimated_rows(const RuleJob& job, const TimeTable& table,
                                           const std::vector<std::size_t>& columns,
                                           std::vector<Shape> shapes) {
  search::Numbers known;
  std::vector<std::vector<std::optional<double>>> losses;
  for (const TimeTable::Row& row : table.rows) {
    known.push_back(features_of(job.shapes, row.shape.problem));
    std::vector<std::optional<double>>& own = losses.emplace_back(columns.size());
    const double best = table.best_time(row);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (const double time = table.time(row, columns[at]); time != TimeTable::never)
        own[at] = std::log(std::min(time / best, most_ratio));
    }
  }
  search::Numbers wanted;
  for (const Shape& shape : shapes) wanted.push_back(features_of(job.shapes, shape.problem));
  const search::Numbers estimates = search::interpolate(known, losses, wanted);

  std::vector<TimeTable::Row> rows;
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    TimeTable::Row row{std::move(shapes[index]), {}, table.rows.front().default_column};
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (job.where_allowed(table.configuration(columns[at]))(row.shape.problem))
        row.times[columns[at]] = std::exp(estimates[index][at]);
    }
    if (table.best_time(row) != TimeTable::never) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace tuner
