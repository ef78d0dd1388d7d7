#include "tuner/planning/shape_set.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "tuner/language/limits.hpp"
#include "tuner/language/overrides.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

using Range = SizeLine::Range;

constexpr std::size_t most_multiples = 24;
constexpr std::size_t draws_for_each = 40;

// The standard's distributions differ between libraries.
double fraction(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

double log_length(const Range& range) {
  return std::log((static_cast<double>(range.last) + range.step) /
                  std::max<double>(range.first, 1));
}

// The nearest value of the range, preferably a multiple.
std::int64_t rounded(const Range& range, double value, std::int64_t multiple) {
  const auto first = static_cast<double>(range.first);
  const auto last = static_cast<double>(range.last);
  value = std::round(value / multiple) * multiple;
  if (value < std::max(first, 1.0)) value += multiple;
  if (value > last) value -= multiple;
  if (value >= last) return range.last;
  const double steps = std::round(std::max(value - first, 0.0) / range.step);
  return range.first + (static_cast<std::int64_t>(steps) * range.step);
}

bool is_free(const SizeLine& line, std::size_t column) {
  return std::ranges::all_of(line.rows,
                             [&](const auto& row) { return row[column].uses().sizes.empty(); });
}

}  // namespace

ShapeSet::ShapeSet(const Template& kt, const Overrides& overrides, const Scope& scope)
    : kt_(kt),
      scope_(scope),
      lines_(size_lines(kt, overrides)),
      bounds_(kt.sizes.size()),
      steps_(kt.sizes.size(), 1) {
  for (const SizeLine& line : lines_) {
    // Next to a range, a value is as likely as a tenth of an e-fold.
    std::vector<double> chances(line.rows.size(), 0.1);
    const double total = std::accumulate(line.weights.begin(), line.weights.end(), 0.0);
    for (std::size_t row = 0; row < line.weights.size(); ++row)
      chances[row] += 0.1 * line.rows.size() * line.weights[row] / total;
    for (const Range& range : line.ranges)
      chances.push_back(range.first == range.last ? 0 : log_length(range));
    std::partial_sum(chances.begin(), chances.end(), chances.begin());
    chances_.push_back(std::move(chances));
  }
  find_bounds();
  find_multiples(overrides);
  find_steps();
}

void ShapeSet::find_bounds() {
  for (const SizeLine& line : lines_) {
    for (std::size_t column = 0; column < line.sizes.size(); ++column) {
      if (!is_free(line, column)) continue;
      launch::SizeBounds bounds{launch::most, 0};
      for (const std::vector<Expression>& row : line.rows) {
        const std::int64_t value = row[column].evaluate(scope_);
        bounds = {std::min(bounds.least, value), std::max(bounds.most, value)};
      }
      bounds_[line.sizes[column]] = bounds;
      if (bounds.least != bounds.most) axes_.push_back(line.sizes[column]);
    }
  }
  std::ranges::sort(axes_);
}

void ShapeSet::find_multiples(const Overrides& overrides) {
  std::set<std::int64_t> found = {2, 4, 8, 16, 32, 64, 128};
  const auto values = param_values(kt_, overrides);
  for (const Expression& requirement : kt_.requirements) {
    if (requirement.uses().sizes.empty()) continue;
    for (const std::size_t param : requirement.uses().params) {
      for (const Literal& value : values[param]) {
        if (value.integer > 1 && value.integer <= 1 << 16 && found.size() < most_multiples)
          found.insert(value.integer);
      }
    }
  }
  multiples_.assign(found.begin(), found.end());
}

// Few draws would pass `require n % 96 == 0` by chance.
void ShapeSet::find_steps() {
  std::mt19937_64 random;
  std::vector<Shape> found = draw(1, random);
  for (std::int64_t step = 2; found.empty() && has_ranges() && step <= 1 << 20;
       step += step < 64     ? 1
               : step < 8192 ? 32
                             : step) {
    std::ranges::fill(steps_, step);
    found = draw(1, random);
  }
  if (found.empty() && is_listed()) found = all();
  if (found.empty()) {
    // This says which `require` is in the way.
    std::vector<const Expression*> expressions(kt_.sizes.size());
    for (const SizeLine& line : lines_) {
      for (std::size_t column = 0; column < line.sizes.size(); ++column)
        expressions[line.sizes[column]] = &line.rows.back()[column];
    }
    const Problem last = with_expressions(kt_, scope_, expressions);
    Scope scope = scope_;
    scope.problem = &last;
    default_configuration(kt_, scope);
    found.push_back({last});
  }
  for (const std::size_t size : axes_)
    steps_[size] = step_at(found.front().problem, size, std::bind_front(&ShapeSet::suits, this));
}

std::int64_t ShapeSet::step_at(const Problem& problem, std::size_t size,
                               const Test& accepts) const {
  const std::int64_t value = problem.sizes[size];
  const auto accepts_at = [&](std::int64_t other) {
    const std::optional<Problem> changed = moved(problem, size, other);
    return changed && accepts(*changed);
  };
  for (std::int64_t step = 1; step <= std::min<std::int64_t>(value, 1 << 20); ++step) {
    if (value % step == 0 &&
        ((step < value && accepts_at(value - step)) || accepts_at(value + step)))
      return step;
  }
  return std::max<std::int64_t>(value, 1);
}

double ShapeSet::count() const {
  double product = 1;
  for (const SizeLine& line : lines_) {
    auto values = static_cast<double>(line.rows.size() - (2 * line.ranges.size()));
    for (const Range& range : line.ranges)
      values += 1 + (static_cast<double>(range.last - range.first) / range.step);
    product *= values;
  }
  return product;
}

bool ShapeSet::has_ranges() const {
  return std::ranges::any_of(lines_, [](const SizeLine& line) {
    return std::ranges::any_of(line.ranges,
                               [](const Range& each) { return each.first != each.last; });
  });
}

bool ShapeSet::is_listed() const { return !has_ranges() && count() <= limits::shapes; }

bool ShapeSet::suits(const Problem& problem) const try {
  Scope scope = scope_;
  scope.problem = &problem;
  default_configuration(kt_, scope);
  return true;
} catch (const InputError&) {
  return false;
}

std::optional<Shape> ShapeSet::shape_of(std::span<const Entry> entries) const try {
  Shape shape{*scope_.problem};
  std::vector<const Expression*> expressions(kt_.sizes.size());
  for (std::size_t at = 0; at < lines_.size(); ++at) {
    const SizeLine& line = lines_[at];
    const auto& [row, value] = entries[at];
    if (value) shape.problem.sizes[line.sizes.front()] = *value;
    for (std::size_t column = 0; column < line.sizes.size() && !value; ++column)
      expressions[line.sizes[column]] = &line.rows[row][column];
    if (!line.weights.empty()) shape.weight = line.weights[row];
  }
  Scope scope = scope_;
  scope.problem = &shape.problem;
  shape.problem = with_expressions(kt_, scope, expressions);
  // With nothing to do, there is nothing to time.
  const auto is_zero = [&](std::size_t size) { return shape.problem.sizes[size] == 0; };
  if (std::ranges::any_of(axes_, is_zero) || !suits(shape.problem)) return std::nullopt;
  return shape;
} catch (const InputError&) {
  return std::nullopt;
}

std::vector<Shape> ShapeSet::all() const {
  std::vector<std::vector<Entry>> choices;
  for (const SizeLine& line : lines_) {
    std::vector<Entry>& own = choices.emplace_back();
    std::set<std::string> values;  // Both ends of a range may be the same.
    for (std::size_t row = 0; row < line.rows.size(); ++row) {
      if (line.ranges.empty() || values.insert(line.rows[row].front().digest()).second)
        own.push_back({row});
    }
    for (const Range& range : line.ranges) {
      for (std::int64_t value = range.first; value < range.last; value += range.step)
        own.push_back({0, value});
    }
  }
  std::map<std::vector<std::int64_t>, Shape> found;
  std::vector<std::size_t> places(lines_.size());
  std::size_t carry = 0;
  do {
    std::vector<Entry> entries(places.size());
    for (std::size_t at = 0; at < places.size(); ++at) entries[at] = choices[at][places[at]];
    if (auto shape = shape_of(entries)) found.try_emplace(shape->problem.sizes, *shape);
    for (carry = 0; carry < places.size() && ++places[carry] == choices[carry].size(); ++carry)
      places[carry] = 0;
  } while (carry < places.size());
  std::vector<Shape> shapes;
  shapes.reserve(found.size());
  for (auto& [sizes, shape] : found) shapes.push_back(std::move(shape));
  return shapes;
}

ShapeSet::Entry ShapeSet::draw_entry(std::size_t at, std::mt19937_64& random) const {
  const SizeLine& line = lines_[at];
  const std::vector<double>& chances = chances_[at];
  const std::size_t place =
      std::ranges::lower_bound(chances, fraction(random) * chances.back()) - chances.begin();
  if (place < line.rows.size()) return {place};
  const Range& range = line.ranges[place - line.rows.size()];
  const std::int64_t step = steps_[line.sizes.front()];
  const double value =
      std::max<double>(range.first, 1) * std::exp(fraction(random) * log_length(range));
  const auto top_bit = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::min(value, 0x1p62))));
  const double kind = fraction(random);
  if (kind < 0.4) return {0, rounded(range, std::floor(value), step)};
  const std::int64_t multiple =
      kind < 0.75 ? multiples_[random() % multiples_.size()] : top_bit / 2;
  const std::int64_t round = rounded(
      range, value,
      std::lcm(std::clamp<std::int64_t>(multiple, 1, std::min<std::int64_t>(top_bit, 1LL << 40)),
               step));
  return {0, kind < 0.92
                 ? round
                 : rounded(range, static_cast<double>(round) + std::max(step, range.step), step)};
}

std::vector<Shape> ShapeSet::draw(std::size_t count, std::mt19937_64& random) const {
  std::vector<Shape> shapes;
  std::set<std::vector<std::int64_t>> seen;
  for (std::size_t draws = 0; shapes.size() < count && draws < draws_for_each * count; ++draws) {
    std::vector<Entry> entries(lines_.size());
    for (std::size_t at = 0; at < lines_.size(); ++at) entries[at] = draw_entry(at, random);
    auto shape = shape_of(entries);
    if (shape && seen.insert(shape->problem.sizes).second) shapes.push_back(std::move(*shape));
  }
  return shapes;
}

std::vector<Problem> ShapeSet::ends() const {
  constexpr std::size_t enough = 1000;
  std::mt19937_64 random;
  std::vector<Shape> shapes = count() <= enough ? all() : draw(enough, random);
  if (shapes.empty())
    throw InputError("no shape of these sizes has any work to do", "start them at 1");
  const auto [least, largest] = std::ranges::minmax(
      shapes, {}, [this](const Shape& shape) { return volume_of(*this, shape.problem); });
  std::vector<Problem> problems = {least.problem, largest.problem};
  for (Problem& problem : problems) {
    for (const std::size_t size : axes_) {
      const launch::SizeBounds& own = bounds_[size];
      const std::optional<Problem> end =
          moved(problem, size,
                &problem == problems.data() ? std::max<std::int64_t>(own.least, 1) : own.most);
      if (end && ranges_hold(*end) && suits(*end)) problem = *end;
    }
  }
  if (problems.front() == problems.back()) problems.pop_back();
  return problems;
}

std::vector<Problem> ShapeSet::largest_in(const Region& region) const {
  std::vector<Problem> largest;
  if (!is_listed()) return largest;
  const auto is_within = [](const Problem& one, const Problem& other) {
    return std::ranges::equal(one.sizes, other.sizes, std::less_equal());
  };
  if (listed_.empty()) listed_ = all();
  for (const auto& [problem, weight] : listed_) {
    if (!holds(region, problem.sizes) ||
        std::ranges::any_of(largest, std::bind_front(is_within, problem)))
      continue;
    std::erase_if(largest, [&](const Problem& each) { return is_within(each, problem); });
    largest.push_back(problem);
  }
  return largest;
}

std::optional<Problem> ShapeSet::moved(const Problem& from, std::size_t axis,
                                       std::int64_t value) const try {
  Problem problem = from;
  problem.sizes[axis] = value;
  std::vector<const Expression*> expressions(kt_.sizes.size());
  Scope scope = scope_;
  scope.problem = &from;
  for (const SizeLine& line : lines_) {
    for (std::size_t column = 0; column < line.sizes.size(); ++column) {
      if (is_free(line, column)) continue;
      const std::size_t size = line.sizes[column];
      for (const std::vector<Expression>& row : line.rows) {
        if (row[column].evaluate(scope) == from.sizes[size]) expressions[size] = &row[column];
      }
    }
  }
  scope.problem = &problem;
  return with_expressions(kt_, scope, expressions);
} catch (const InputError&) {
  return std::nullopt;
}

bool ShapeSet::ranges_hold(const Problem& problem) const {
  return std::ranges::all_of(lines_, [&](const SizeLine& line) {
    const std::int64_t value = problem.sizes[line.sizes.front()];
    const auto varies = [&](std::size_t size) { return std::ranges::count(axes_, size) != 0; };
    return std::ranges::none_of(line.sizes, varies) ||
           std::ranges::any_of(line.ranges, [&](const Range& range) {
             return launch::within(value, range.first, range.last) &&
                    (value - range.first) % range.step == 0;
           });
  });
}

std::string ShapeSet::digest() const {
  Hasher hasher;
  for (const SizeLine& line : lines_) {
    for (const std::size_t size : line.sizes) hasher.add(kt_.sizes[size]);
    for (const std::vector<Expression>& row : line.rows) {
      for (const Expression& value : row) hasher.add(value.digest());
    }
    for (const Range& range : line.ranges) hasher.add(range.first).add(range.last).add(range.step);
    for (const double weight : line.weights) hasher.add(fmt::format("{}", weight));
  }
  return hasher.hex();
}

double volume_of(const ShapeSet& shapes, const Problem& problem) {
  double volume = 1;
  for (const std::size_t size : shapes.axes()) volume *= std::max<double>(problem.sizes[size], 1);
  return volume;
}

}  // namespace tuner
