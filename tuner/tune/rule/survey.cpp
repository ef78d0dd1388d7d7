#include "tuner/tune/rule/survey.hpp"

#include <algorithm>

#include "tuner/tune/rule/estimates.hpp"
#include "tuner/tune/rule/sampling.hpp"

namespace tuner {
namespace {

constexpr double most_whole_of_ranges = 64;
constexpr double most_whole_of_lists = 256;
constexpr std::size_t searched_in_a_round = 32;
constexpr std::size_t compared_in_a_round = 40;
constexpr std::size_t rounds_of_comparing = 4;
constexpr std::size_t candidates_in_a_round = 1024;
constexpr std::size_t estimates_for_each_row = 4;
constexpr std::size_t usual_contenders = 28;
constexpr std::size_t usual_tries = 64;
constexpr std::size_t tries_in_a_whole_set = 4096;
// Of the budget, by the end of each stage. The rest is for the checks and the loss.
constexpr double first_share = 0.2;
constexpr double spread_share = 0.35;
constexpr double search_share = 0.45;
constexpr double last_share = 0.6;

}  // namespace

Survey::Survey(const RuleJob& job, ShapeSearch& search)
    : job_(job),
      search_(search),
      table_(search.table()),
      random_(job.session.options().seed),
      is_whole_(job.shapes.count() <=
                (job.shapes.has_ranges() ? most_whole_of_ranges : most_whole_of_lists)),
      most_contenders_(usual_contenders) {
  if (job.session.options().strategy == search::Kind::automatic) {
    tries_ = is_whole_
                 ? std::max<std::size_t>(tries_in_a_whole_set / job.shapes.count(), usual_tries)
                 : usual_tries;
  }
  if (job.budget_configurations) {
    const std::size_t each = *job.budget_configurations / std::min(4 * job.shapes.count(), 128.0);
    tries_ = std::clamp<std::size_t>(each, 1, tries_.value_or(SIZE_MAX));
    most_contenders_ = std::clamp<std::size_t>(each, 2, usual_contenders);
  }
}

void Survey::run(std::size_t most_variants) {
  const ShapeSet& shapes = job_.shapes;
  std::vector<Shape> all = is_whole_ ? shapes.all() : shapes.draw(candidates_in_a_round, random_);
  if (all.empty())
    throw InputError("no shape of these sizes has any work to do", "start them at 1");
  // A fairly large one comes first, and has a full search. That also compiles what is worth it.
  std::ranges::stable_sort(all, {},
                           [&](const Shape& each) { return volume_of(shapes, each.problem); });
  add({all[all.size() * 2 / 3]}, std::nullopt, first_share);
  if (is_whole_) {
    add(most_telling(shapes, all, table_, {}, all.size()), tries_, search_share + 0.05);
    is_whole_ = table_.rows.size() == all.size();
  } else {
    add(most_telling(shapes, all, table_, {}, searched_in_a_round), tries_, spread_share);
    fill_gaps(spread_share + 0.05);
    add(next_shapes(most_variants, searched_in_a_round), tries_, search_share);
  }
  fill_gaps(last_share);
  // The contenders are known by now. Where each takes over needs many shapes, but no search.
  if (hopeless_row() == nullptr) settled_ = contenders();
  for (std::size_t round = 0; round < rounds_of_comparing && !is_whole_; ++round)
    add(next_shapes(most_variants, compared_in_a_round), 0, last_share);
  if (hopeless_row() == nullptr) doubt_outliers(fit_regions(tree_input(table_, most_variants)));
}

std::vector<Shape> Survey::next_shapes(std::size_t most_variants, std::size_t count) {
  if (search_.has_spent(last_share) || hopeless_row() != nullptr) return {};
  const std::vector<Leaf> leaves = fit_regions(tree_input(table_, most_variants));
  std::vector<Shape> shapes = at_requirements(leaves);
  std::ranges::move(most_telling(job_.shapes, job_.shapes.draw(candidates_in_a_round, random_),
                                 table_, leaves, count),
                    std::back_inserter(shapes));
  return shapes;
}

// One disturbed time can make a region of its own, or hide the need for one.
void Survey::doubt_outliers(const std::vector<Leaf>& leaves) {
  constexpr double large_loss = 0.1;
  constexpr std::ptrdiff_t few = 2;
  std::set<std::size_t> chosen;
  for (const Leaf& leaf : leaves) chosen.insert(leaf.column);
  for (const Leaf& leaf : leaves) {
    const auto is_inside = [&](const TimeTable::Row& row) {
      return holds(leaf.region, row.shape.problem.sizes);
    };
    const bool is_small = std::ranges::count_if(table_.rows, is_inside) <= few;
    for (TimeTable::Row& row : table_.rows) {
      const bool loses = table_.time(row, leaf.column) > (1 + large_loss) * table_.best_time(row);
      if (is_inside(row) && (is_small || loses) && !search_.has_spent(last_share + 0.05))
        search_.measure_again(row, {chosen.begin(), chosen.end()});
    }
  }
}

void Survey::add(const std::vector<Shape>& shapes, std::optional<std::size_t> tries, double share) {
  for (const Shape& shape : shapes) {
    if (!table_.rows.empty() && (search_.has_spent(share) || hopeless_row() != nullptr)) return;
    if (!seen_.insert(shape.problem.sizes).second) continue;
    TimeTable::Row row{shape};
    // A shape that the budget cut short would make the default look good.
    if (search_.search(row, tries == 0 ? settled_ : contenders(), tries, share) &&
        (table_.rows.empty() || !search_.has_spent(share) || row.times.size() > 1))
      table_.rows.push_back(std::move(row));
  }
}

// Measures each contender at every shape.
void Survey::fill_gaps(double share) {
  if (hopeless_row() != nullptr) return;
  const std::vector<std::size_t> columns = contenders();
  for (TimeTable::Row& row : table_.rows) {
    const auto is_known = [&](std::size_t column) { return row.times.contains(column); };
    if (!std::ranges::all_of(columns, is_known) && !search_.has_spent(share))
      search_.search(row, columns, 0, share);
  }
}

std::vector<Shape> Survey::at_requirements(const std::vector<Leaf>& leaves) const {
  std::vector<Shape> found;
  for (const Leaf& leaf : leaves) {
    const auto inside = std::ranges::find_if(table_.rows, [&](const TimeTable::Row& row) {
      return holds(leaf.region, row.shape.problem.sizes) &&
             table_.time(row, leaf.column) != TimeTable::never;
    });
    if (inside == table_.rows.end()) continue;
    std::ranges::move(where_it_ends(job_.shapes, inside->shape.problem,
                                    job_.where_allowed(table_.configuration(leaf.column))),
                      std::back_inserter(found));
  }
  return most_telling(job_.shapes, std::move(found), table_, {}, searched_in_a_round / 2);
}

const TimeTable::Row* Survey::hopeless_row() {
  for (TimeTable::Row& row : table_.rows) {
    for (std::size_t known = 0; table_.best_time(row) == TimeTable::never;) {
      const bool all_failed_here =
          std::ranges::count(row.times, TimeTable::never,
                             &std::pair<const std::size_t, double>::second) ==
          std::ssize(row.times);
      if (std::exchange(known, row.times.size()) == row.times.size() || search_.has_spent(1) ||
          (all_failed_here && known > 2 * usual_tries))
        return &row;
      search_.search(row, {}, known + usual_tries, 1);
    }
  }
  return nullptr;
}

// Less than this at one shape may be noise.
double Survey::least_saving() const {
  std::vector<double> weights;
  weights.reserve(table_.rows.size());
  for (const TimeTable::Row& row : table_.rows) weights.push_back(row.shape.weight);
  std::ranges::sort(weights);
  return weights[(weights.size() - 1) / 2] * std::min(job_.session.policy().contender_margin, 0.1);
}

std::vector<std::size_t> Survey::contenders() const {
  if (table_.rows.empty()) return {};
  return cheapest_columns(table_.costs(), most_contenders_, least_saving() / 4);
}

// A `require` may ask for a multiple of a product of params.
std::vector<std::int64_t> Survey::multiples() const {
  std::set<std::int64_t> found(job_.shapes.multiples().begin(), job_.shapes.multiples().end());
  for (const std::size_t column : contenders()) {
    const auto inside = std::ranges::find_if(table_.rows, [&](const TimeTable::Row& row) {
      return table_.time(row, column) != TimeTable::never;
    });
    if (inside == table_.rows.end()) continue;
    for (const std::size_t axis : job_.shapes.axes()) {
      found.insert(job_.shapes.step_at(inside->shape.problem, axis,
                                       job_.where_allowed(table_.configuration(column))));
    }
  }
  return {found.upper_bound(1), found.end()};
}

TreeInput Survey::tree_input(const TimeTable& table, std::size_t most_variants) const {
  TreeInput input{{},
                  table.costs(),
                  job_.shapes.bounds(),
                  job_.shapes.axes(),
                  multiples(),
                  most_variants,
                  least_saving() * (is_whole_ ? 1 : 2)};
  for (const TimeTable::Row& row : table.rows) input.sizes.push_back(row.shape.problem.sizes);
  return input;
}

// A tree that sees only the measured shapes draws its borders round their accidents. Estimates at
// many others carry what the neighbours show into the gaps.
std::vector<Leaf> Survey::fit(std::size_t most_variants) const {
  if (is_whole_) return fit_regions(tree_input(table_, most_variants));
  std::mt19937_64 random(~job_.session.options().seed);
  std::vector<Shape> shapes = job_.shapes.draw(estimates_for_each_row * table_.rows.size(), random);
  std::erase_if(shapes, [&](const Shape& shape) { return seen_.contains(shape.problem.sizes); });
  for (Shape& shape : shapes) shape.weight /= 2;
  TimeTable filled = table_;
  std::ranges::move(estimated_rows(job_, table_, contenders(), std::move(shapes)),
                    std::back_inserter(filled.rows));
  TreeInput input = tree_input(filled, most_variants);
  input.estimated_rows = filled.rows.size() - table_.rows.size();
  input.least_saving *= 1 + (static_cast<double>(input.estimated_rows) / filled.rows.size());
  return fit_regions(input);
}

std::vector<Shape> Survey::draw_unseen(std::size_t count) {
  std::vector<Shape> shapes = job_.shapes.draw(seen_.size() + count, random_);
  std::erase_if(shapes, [&](const Shape& shape) { return seen_.contains(shape.problem.sizes); });
  shapes.resize(std::min(shapes.size(), count));
  for (const Shape& shape : shapes) seen_.insert(shape.problem.sizes);
  return shapes;
}

}  // namespace tuner
