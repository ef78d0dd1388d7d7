#include "search/space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "search/count_space.hpp"
#include "search/odometer.hpp"

namespace tuner::search {
namespace {

constexpr std::uint64_t stepping_effort = 2'000'000;
constexpr int direct_draws = 16;
constexpr std::size_t steps_per_axis = 4;

void move_at_random(const Domain& domain, Point& point, Random& random) {
  if (random.chance(0.5)) {
    point[domain.axis] = random.pick(domain.values);
    return;
  }
  const std::size_t size = domain.values.size();
  const std::size_t position =
      std::ranges::lower_bound(domain.values, point[domain.axis]) - domain.values.begin();
  point[domain.axis] = domain.values[(position + (random.chance(0.5) ? 1 : size - 1)) % size];
}

// Sets the axes of a factor of which `table` holds only a sample.
void sample_unlisted(const Factor& factor, const Table& table, Point& point, Random& random) {
  for (int draw = 0; draw < direct_draws; ++draw) {
    for (const Domain& domain : factor.domains) point[domain.axis] = random.pick(domain.values);
    if (Checker::satisfies(factor.checks, point)) return;
  }
  // A walk with symmetric moves keeps the sample uniform, and reaches points that are not in it.
  table.load(table.draw(random), point);
  Point moved;
  for (std::size_t step = 0; step < steps_per_axis * factor.domains.size(); ++step) {
    moved = point;
    do {
      move_at_random(random.pick(factor.domains), moved, random);
    } while (random.chance(0.5));
    if (Checker::satisfies(factor.checks, moved)) point = moved;
  }
}

// Where sampling found nothing, stepping from the start still may, as it does for first_point().
void add_first_point(const Factor& factor, Table& table, std::size_t axis_count) {
  Odometer odometer({&factor, 1}, axis_count);
  const auto first = odometer.next(stepping_effort);
  if (!first || !Checker::satisfies(factor.checks, *first)) return;
  std::vector<std::size_t> axes(factor.domains.size());
  std::ranges::transform(factor.domains, axes.begin(), &Domain::axis);
  table = Table(std::move(axes), false);
  table.add(*first);
}

Count count_of(const std::vector<Table>& tables) {
  Count count{1, true};
  for (const Table& table : tables) {
    if (table.rows() == 0 && table.complete()) return {0, true};
    const double factor = table.rows() == 0 ? 0 : std::fmax(1, std::round(table.count()));
    count.value = std::min(count.value * factor, std::numeric_limits<double>::max());
    count.exact = count.exact && table.complete();
  }
  return count;
}

// Throws what a constraint threw, if it did so at a point that all the others admit.
void surface_errors(const std::vector<Factor>& factors, const std::vector<Table>& tables,
                    const Checks& checks, Point point) {
  for (std::size_t i = 0; i < factors.size(); ++i) {
    for (std::size_t row = 0; row < tables[i].rows(); ++row) {
      tables[i].load(row, point);
      Checker::satisfies(factors[i].checks, point);
    }
  }
  Checker::satisfies(checks, point);
}

std::optional<Point> first_of_factor(const Factor& factor, const std::vector<Axis>& axes) {
  Odometer odometer({&factor, 1}, axes.size());
  std::optional<Point> first = odometer.next(stepping_effort);
  if (first || odometer.finished()) return first;
  Checker checker;
  const Table table = std::move(count_space(axes, {&factor, 1}, checker).front());
  Point point(axes.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    table.load(row, point);
    if (!first || point < *first) first = point;
  }
  return first;
}

}  // namespace

struct Space::Layout {
  std::vector<Axis> axes;
  Count size;
  std::optional<std::vector<Point>> recorded;  // Sorted. If present, the rest is unused.
  std::vector<Constraint> constraints;
  Checks checks;
  std::vector<Factor> factors;
  std::vector<Table> tables;  // One for each factor.
};

Space::Space(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

Space::Space(std::vector<Axis> axes, std::vector<Constraint> constraints) {
  const auto layout = std::make_shared<Layout>();
  layout_ = layout;
  layout->axes = std::move(axes);
  layout->constraints = std::move(constraints);
  layout->checks = all_of(layout->constraints);
  Checker checker;
  auto factors = factorise(layout->axes, layout->checks, checker);
  if (!factors) return;
  layout->factors = std::move(*factors);
  layout->tables = count_space(layout->axes, layout->factors, checker);
  for (std::size_t i = 0; i < layout->tables.size(); ++i) {
    Table& table = layout->tables[i];
    if (table.rows() == 0 && !table.complete())
      add_first_point(layout->factors[i], table, layout->axes.size());
    if (table.rows() == 0) break;
  }
  layout->size = count_of(layout->tables);
  if (checker.has_thrown() && layout->size.value > 0) {
    surface_errors(layout->factors, layout->tables, layout->checks, Point(layout->axes.size()));
  }
}

Space Space::of_points(std::vector<Axis> axes, std::vector<Point> points) {
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  const Count size{static_cast<double>(points.size()), true};
  return Space(std::make_shared<Layout>(Layout{std::move(axes), size, std::move(points)}));
}

const std::vector<Axis>& Space::axes() const { return layout_->axes; }

Count Space::size() const { return layout_->size; }

bool Space::contains(const Point& point) const {
  if (layout_->recorded) return std::ranges::binary_search(*layout_->recorded, point);
  const auto is_value = [](std::uint32_t value, const Axis& axis) {
    return value < axis.labels.size();
  };
  return std::ranges::equal(point, axes(), is_value) && Checker::satisfies(layout_->checks, point);
}

Point Space::at(std::uint64_t index) const {
  if (layout_->recorded) return (*layout_->recorded)[index];
  Point point(axes().size());
  for (std::size_t i = layout_->tables.size(); i-- > 0;) {
    const Table& table = layout_->tables[i];
    table.load(index % table.rows(), point);
    index /= table.rows();
  }
  return point;
}

Point Space::sample(Random& random) const {
  if (layout_->recorded) return random.pick(*layout_->recorded);
  Point point(axes().size());
  for (std::size_t i = 0; i < layout_->tables.size(); ++i) {
    const Table& table = layout_->tables[i];
    if (table.complete()) {
      table.load(table.draw(random), point);
    } else {
      sample_unlisted(layout_->factors[i], table, point, random);
    }
  }
  return point;
}

Odometer Space::odometer() const { return {layout_->factors, axes().size()}; }

std::vector<std::uint32_t> ascending_values(const Axis& axis) {
  std::vector<std::uint32_t> values(axis.labels.size());
  std::iota(values.begin(), values.end(), 0U);
  if (!axis.numbers.empty()) {
    std::ranges::sort(values, {}, [&](std::uint32_t v) { return std::pair(axis.numbers[v], v); });
  }
  return values;
}

std::optional<Point> first_point(const std::vector<Axis>& axes,
                                 const std::vector<Constraint>& constraints) {
  const Checks checks = all_of(constraints);
  Checker checker;
  const auto factors = factorise(axes, checks, checker);
  if (!factors) return std::nullopt;
  Point point(axes.size());
  for (const Factor& factor : *factors) {
    const auto part = first_of_factor(factor, axes);
    if (!part) return std::nullopt;
    for (const Domain& domain : factor.domains) point[domain.axis] = (*part)[domain.axis];
  }
  return Checker::satisfies(checks, point) ? std::optional(point) : std::nullopt;
}

}  // namespace tuner::search
