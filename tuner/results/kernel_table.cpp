#include "tuner/results/kernel_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/planning/alignment.hpp"
#include "tuner/planning/shape_set.hpp"
#include "tuner/results/coverage.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using FaultKind = launch::Fault::Kind;

double volume_of(const Problem& problem) {
  double product = 1;
  for (const std::int64_t size : problem.sizes) product *= std::max(static_cast<double>(size), 0.5);
  return product;
}

// The order that settles ties: by the product of the sizes, then by the first that differs.
bool is_larger(const StoredVerdict& one, const StoredVerdict& other) {
  const double volume = volume_of(one.problem);
  const double other_volume = volume_of(other.problem);
  return std::tie(volume, one.problem.sizes, other.task.problem) >
         std::tie(other_volume, other.problem.sizes, one.task.problem);
}

// Verdicts of single sizes, then the variants of the most general rule, or the latest, and so on.
bool comes_before(const StoredVerdict& one, const StoredVerdict& other) {
  const auto rank = [](const Verdict& verdict) {
    const Rule* rule = verdict.rule.get();
    return std::tuple(rule != nullptr ? rule->tied_sizes() : -1,
                      rule != nullptr ? -rule->made_at : 0, verdict.place_in_rule);
  };
  if (rank(one.verdict) != rank(other.verdict)) return rank(one.verdict) < rank(other.verdict);
  return is_larger(one, other);
}

// The others may show a mistake in the template.
bool is_ordinary(launch::Fault fault) {
  using enum FaultKind;
  return std::ranges::count(std::array{none, other_size, requirement, block, grid, cooperative_grid,
                                       member, unwritten, range, workspace},
                            fault.kind) != 0;
}

}  // namespace

const Configuration& KernelTable::Row::configuration() const {
  return is_default ? stored->verdict.by_default.configuration : stored->verdict.configuration;
}

const Interface& KernelTable::Row::interface() const {
  return is_default ? stored->verdict.by_default.interface : stored->verdict.interface;
}

const std::optional<SizeRange>& KernelTable::Row::checked_range() const {
  return is_default ? stored->verdict.by_default.range : stored->verdict.range;
}

const std::string& KernelTable::Row::image() const {
  return has_machine_code ? stored->code.image : stored->code.default_ptx;
}

KernelTable::KernelTable(const Template& kt, const storage::Device& device,
                         std::vector<StoredVerdict> verdicts, bool is_portable)
    : kt_(&kt), record_(device), device_(device_from(device)), is_portable_(is_portable) {
  std::ranges::sort(verdicts, comes_before);
  std::vector<std::shared_ptr<const StoredVerdict>> shared;
  shared.reserve(verdicts.size());
  for (StoredVerdict& each : verdicts)
    shared.push_back(std::make_shared<StoredVerdict>(std::move(each)));
  for (const bool is_default : {false, true}) {
    for (const auto& each : shared) {
      if (is_default ? each->verdict.by_default.timing.has_value() : !is_portable)
        add_row(each, is_default);
    }
  }
}

void KernelTable::add_row(std::shared_ptr<const StoredVerdict> stored, bool is_default) {
  const Verdict& verdict = stored->verdict;
  Row& row = rows_.emplace_back();
  row.stored = std::move(stored);
  row.sizes = row.stored->problem.sizes;
  row.is_default = is_default;
  row.any_size =
      is_default ? verdict.by_default.right_at_other_sizes : verdict.right_at_other_sizes;
  if (const std::optional<SizeRange>& range = row.checked_range()) {
    row.range = range->least;
    for (const SizeRange::Sizes& most : range->most)
      row.range.insert(row.range.end(), most.begin(), most.end());
  }
  row.has_machine_code = !is_portable_ && row.configuration() == verdict.configuration;
  const bool has_ptx = row.configuration() == verdict.by_default.configuration;
  // Untuned GPUs may be newer, with wider accesses.
  row.alignment = alignment_for(*kt_, is_portable_ ? launch::most : device_.arch,
                                has_ptx ? std::string_view(row.stored->code.default_ptx) : "");
  if (verdict.rule && !is_default) {
    row.alignment = verdict.rule_variant().alignment;
    for (const Region& region : verdict.rule_variant().regions)
      row.regions.insert(row.regions.end(), region.begin(), region.end());
  }
  row.schedule = lower(lowering_of(row, row.stored->problem));
}

std::span<const KernelTable::Row> KernelTable::verdict_rows() const {
  return {rows_.begin(), std::ranges::find(rows_, true, &Row::is_default)};
}

std::vector<Problem> KernelTable::problems(const Overrides& overrides) const {
  const Scope scope = rows_.front().stored->scope(device_);
  if (!overrides.data.empty()) return list_problems(*kt_, overrides, scope);
  std::vector<Problem> problems;
  const auto add = [&](Problem problem) {
    problem.data.reset();
    if (kt_->data_folders.empty() || std::ranges::count(problems, problem) == 0)
      problems.push_back(std::move(problem));
  };
  // The files that the tuned sizes came from need not be on this machine.
  if (overrides.sizes.empty() && overrides.fixed.empty() && has_sizes_from_files(*kt_)) {
    for (const Row& row : verdict_rows()) add(row.stored->problem);
  } else if (!overrides.shapes && has_ranges(*kt_, overrides)) {
    problems = problems_in_ranges(overrides);
  } else {
    std::ranges::for_each(list_problems(*kt_, overrides, scope), add);
  }
  return problems;
}

// Those at which something was tuned, or else the ends.
std::vector<Problem> KernelTable::problems_in_ranges(const Overrides& overrides) const {
  std::vector<Problem> problems;
  for (const std::vector<Literal>& fixed : fixed_combinations(*kt_, overrides)) {
    const Problem blank{std::vector<std::int64_t>(kt_->sizes.size()), fixed};
    Scope scope = rows_.front().stored->scope(device_);
    scope.problem = &blank;
    const ShapeSet shapes(*kt_, overrides, scope);
    const std::size_t before = problems.size();
    for (const Row& row : verdict_rows()) {
      const Problem& tuned = row.stored->problem;
      if (tuned.fixed == fixed && holds(shapes.bounds(), tuned.sizes) &&
          std::ranges::count(problems, tuned) == 0)
        problems.push_back(tuned);
    }
    if (problems.size() == before) std::ranges::move(shapes.ends(), std::back_inserter(problems));
  }
  return problems;
}

std::vector<StoredRule> KernelTable::rules() const {
  std::vector<StoredRule> rules;
  for (const Row& row : verdict_rows())
    add_variant(rules, row.stored->problem, row.stored->verdict);
  return rules;
}

Lowering KernelTable::lowering_of(const Row& row, const Problem& problem) const {
  return {.instance = {*kt_, problem, row.configuration()},
          .interface = row.interface(),
          .device = device_,
          .fills = &row.stored->verdict.fills,
          .layouts = &row.stored->verdict.layouts,
          .for_callers = true,
          .knows_kernels = row.has_machine_code,
          .knows_device = !is_portable_};
}

launch::Fault KernelTable::fault_of(const Row& row, const Problem& problem) const {
  const Lowering lowering = lowering_of(row, problem);
  launch::OwnedPlan plan;
  return launch::plan_row(row, problem.sizes, facts_of(device_),
                          std::bind_front(&Lowering::resident_blocks, &lowering), plan);
}

// Of the nearest row that fails only for its range, or else of the nearest.
KernelTable::Miss KernelTable::nearest_miss(std::span<const Row* const> rows,
                                            const Problem& problem) const {
  if (rows.empty()) return {"the default failed its checks"};
  const auto distance = [&](std::size_t at) { return rows[at]->distance(problem.sizes); };
  std::size_t found = launch::nearest(0, rows.size(), distance, [&](std::size_t at) {
    return fault_of(*rows[at], problem).kind == FaultKind::range;
  });
  if (found == rows.size())
    found = launch::nearest(0, rows.size(), distance, [](std::size_t) { return true; });
  const launch::Fault fault = fault_of(*rows[found], problem);
  return {explain(fault, *rows[found], problem), fault.kind == FaultKind::range};
}

std::string KernelTable::explain(launch::Fault fault, const Row& row,
                                 const Problem& problem) const {
  const std::string tuned = describe(*kt_, row.stored->problem);
  const std::string verdict = tuned.empty() ? "the verdict" : "the verdict for " + tuned;
  const std::string subject = row.is_default ? "the default" : verdict;
  const std::string wanted = describe(*kt_, problem);
  switch (fault.kind) {
    case FaultKind::none:
      return {};  // It applies, but the caller would not take it.
    case FaultKind::other_size:
      return subject + " is not known to be right at other sizes";
    case FaultKind::requirement:
      return fmt::format("a `require` does not hold at {} for {}", wanted, subject);
    case FaultKind::workspace:
      return fmt::format("{} needs more workspace at {} than the `limit`", subject, wanted);
    case FaultKind::unwritten:
      return fmt::format("with {}, {}", subject, undone_text(kt_->buffers[fault.index]));
    case FaultKind::member:
      return fmt::format("{} cannot be launched at {}: {}", subject, wanted,
                         member_faults(lowering_of(row, problem)).at(fault.index).text);
    case FaultKind::range:
      break;
    default:
      return fmt::format("{} cannot be launched at {}", subject, wanted);
  }
  const std::string checked = checked_sizes_text(*kt_, row.checked_range().value_or(SizeRange{}));
  if (row.is_default) return "the default passed " + checked + ", but failed outside that range";
  return fmt::format("{} was checked only {}; {}", subject, checked, how_to_widen(*kt_, problem));
}

KernelTable::Choice KernelTable::choose(const Problem& problem,
                                        const std::function<bool(const Row&)>& allows) const {
  std::vector<const Row*> rows;
  for (const Row& row : rows_) {
    if (row.stored->problem.fixed == problem.fixed) rows.push_back(&row);
  }
  const std::string wanted = describe(*kt_, problem);
  if (rows.empty()) {
    throw NoResult(
        fmt::format("nothing is stored for {} with {} on {}", kt_->name, wanted, device_.name),
        "`fixed` values are looked up exactly; tune it with `tuner run`");
  }
  const std::size_t verdicts = std::ranges::count(rows, false, &Row::is_default);
  std::exception_ptr first_error;  // An overflow, say, which other params may not have.
  const auto accept = [&](std::size_t at) {
    const Row& row = *rows[at];
    if (allows && !allows(row)) return false;
    const launch::Fault fault = fault_of(row, problem);
    try {
      if (!is_ordinary(fault)) Planner(lowering_of(row, problem)).refuse(fault, row.schedule);
    } catch (const InputError&) {
      if (!first_error) first_error = std::current_exception();
    }
    return !fault;
  };
  const auto row_at = [&](std::size_t at) -> const Row& { return *rows[at]; };
  const std::size_t found = launch::choose(verdicts, rows.size(), problem.sizes, row_at, accept);
  if (found < verdicts) return {problem, *rows[found]};

  Miss miss = nearest_miss(std::span(rows).first(verdicts), problem);
  if (found != rows.size()) return {problem, *rows[found], std::move(miss)};
  if (first_error) std::rethrow_exception(first_error);
  std::vector<std::string> hints = {nearest_miss(std::span(rows).subspan(verdicts), problem).text,
                                    miss.text, "`tuner run --size` tunes that size itself"};
  std::erase(hints, "");
  throw NoResult(fmt::format("no stored verdict of {} applies at {}, and neither does the default",
                             kt_->name, wanted),
                 join(hints, "; "));
}

}  // namespace tuner
