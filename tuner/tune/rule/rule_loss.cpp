#include "tuner/tune/rule/rule_loss.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/tune/final/interleaved_timing.hpp"

namespace tuner {
namespace {

constexpr std::size_t unseen_shapes = 24;
constexpr std::size_t fewest_shapes = 6;
constexpr std::size_t shapes_to_compare = 12;
constexpr std::size_t rivals = 2;

struct Times {
  double chosen = 0;
  double best = 0;
  std::optional<double> by_default;
};

// From the time to expect of each column to its time side by side. Those that cannot run are left
// out, and all are if one fails.
std::map<std::size_t, double> time_together(ShapeJob& shape, ShapeSearch& search,
                                            DeviceSession& session,
                                            const std::map<std::size_t, double>& expected_us) {
  if (!shape.evaluator) shape.evaluator.emplace(shape.job, session, search.profile());
  Evaluator& evaluator = *shape.evaluator;
  evaluator.prepare();
  std::map<std::size_t, Runnable> runnables;
  std::vector<TimedVariant> variants;
  for (const auto& [column, time_us] : expected_us) {
    if (time_us == TimeTable::never) continue;
    const Configuration& configuration = search.table().configuration(column);
    const VariantQueue::Handle variant = evaluator.variants().request(configuration);
    session.loop().run_until([&] { return variant->state != Variant::State::compiling; });
    auto readied = evaluator.ready(configuration, *variant);
    if (auto* runnable = std::get_if<Runnable>(&readied))
      variants.push_back({&runnables.emplace(column, std::move(*runnable)).first->second, time_us});
  }
  if (!variants.empty()) time_interleaved(session, variants);
  if (!std::ranges::all_of(variants, &Outcome::ok, &TimedVariant::outcome)) return {};
  std::map<std::size_t, double> times;
  for (std::size_t at = 0; const auto& [column, runnable] : runnables)
    times[column] = variants[at++].timing.value;
  return times;
}

// The least of many noisy times is too short, so the search's own would overstate the loss.
std::optional<Times> time_again(ShapeJob& shape, ShapeSearch& search, DeviceSession& session,
                                const TimeTable::Row& row, std::size_t chosen) {
  const TimeTable& table = search.table();
  std::vector<std::pair<double, std::size_t>> by_time;
  by_time.reserve(row.times.size());
  for (const auto& [column, time_us] : row.times)
    by_time.emplace_back(table.time(row, column), column);
  std::ranges::sort(by_time);
  by_time.resize(std::min(rivals, by_time.size()));
  std::map<std::size_t, double> expected_us;
  for (const std::size_t column : {chosen, row.default_column})
    expected_us[column] = table.time(row, column);
  for (const auto& [time_us, column] : by_time) expected_us[column] = time_us;

  const auto timed = time_together(shape, search, session, expected_us);
  if (!timed.contains(chosen)) return std::nullopt;
  Times times{timed.at(chosen), timed.at(chosen)};
  for (const auto& [column, time_us] : timed) times.best = std::min(times.best, time_us);
  if (timed.contains(row.default_column)) times.by_default = timed.at(row.default_column);
  return times;
}

}  // namespace

std::optional<Rule::Loss> measure_loss(const RuleJob& job, ShapeSearch& search, Survey& survey,
                                       const KernelTable& table) {
  TimeTable& times = search.table();
  Rule::Loss loss{.are_unseen = !survey.is_whole()};
  std::vector<std::size_t> columns = survey.contenders();
  std::vector<std::size_t> served;
  for (const KernelTable::Row& row : table.verdict_rows())
    served.push_back(times.column_of(row.configuration()));
  double weights = 0;
  double gain_weights = 0;
  double log_gains = 0;
  const std::vector<Shape> shapes =
      loss.are_unseen ? survey.draw_unseen(unseen_shapes) : job.shapes.all();
  for (const Shape& shape : shapes) {
    // The contenders alone are quick to measure, so a few shapes get those however late it is.
    const bool is_owed = !job.budget_configurations && loss.shapes < fewest_shapes;
    if (search.has_spent(1) && !is_owed) break;
    try {
      columns.insert(columns.begin(),
                     times.column_of(table.choose(shape.problem).row.configuration()));
    } catch (const NoResult&) {
      search.note_unserved(shape.problem);
      continue;
    }
    TimeTable::Row row{shape};
    const auto opened = search.search(row, columns, 0, is_owed ? ShapeSearch::beyond_budget : 1);
    const bool has_all = std::ranges::all_of(columns, [&](std::size_t column) {
      return row.times.contains(column) || times.is_banned(column);
    });
    const double share =
        0.8 + (0.2 * static_cast<double>(&shape - shapes.data() + 1) / shapes.size());
    if (opened && loss.are_unseen && !search.has_spent(share))
      search.search_on(*opened, row, columns, survey.tries(), share);
    if (std::ranges::any_of(served, std::bind_front(&TimeTable::is_banned, &times)))
      return std::nullopt;
    const std::size_t chosen = columns.front();
    columns.erase(columns.begin());
    if (!opened || !has_all) continue;
    const std::optional<Times> timed = time_again(*opened, search, job.session, row, chosen);
    if (!timed) continue;
    const double own = (timed->chosen / timed->best) - 1;
    if (loss.shapes++ == 0 || own > loss.worst) {
      loss.worst = own;
      loss.worst_at = shape.problem.sizes;
    }
    loss.configurations += row.times.size();
    loss.mean += shape.weight * own;
    weights += shape.weight;
    if (!timed->by_default) continue;
    log_gains += shape.weight * std::log(*timed->by_default / timed->chosen);
    gain_weights += shape.weight;
  }
  if (loss.shapes == 0) return loss;
  loss.configurations /= loss.shapes;
  loss.mean /= weights;
  if (gain_weights > 0) loss.gain = std::exp(log_gains / gain_weights);
  return loss;
}

bool is_faster(const RuleJob& job, ShapeSearch& search, const KernelTable& found,
               const KernelTable& stored) {
  TimeTable& table = search.table();
  const auto column_in = [&](const KernelTable& kernels,
                             const Problem& problem) -> std::optional<std::size_t> {
    try {
      return table.column_of(kernels.choose(problem).row.configuration());
    } catch (const NoResult&) {
      return std::nullopt;
    }
  };
  std::mt19937_64 random(job.session.options().seed + 1);
  double log_gains = 0;
  for (const Shape& shape : job.shapes.draw(shapes_to_compare, random)) {
    const auto own = column_in(found, shape.problem);
    const auto other = column_in(stored, shape.problem);
    if (!other) return true;
    if (!own || own == other) continue;
    TimeTable::Row row{shape};
    const auto opened = search.search(row, {*own, *other}, 0, ShapeSearch::beyond_budget);
    if (!opened) continue;
    // The other may be outside this run's space, and so have no time yet.
    const double own_us = table.time(row, *own);
    const auto timed =
        time_together(*opened, search, job.session, {{*own, own_us}, {*other, own_us}});
    if (timed.size() == 2) log_gains += shape.weight * std::log(timed.at(*other) / timed.at(*own));
  }
  return log_gains > 0;
}

}  // namespace tuner
