#include "tuner/tune/rule/tune_rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "tuner/planning/alignment.hpp"
#include "tuner/results/later_failures.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/final/final_round.hpp"
#include "tuner/tune/rule/misaligned.hpp"
#include "tuner/tune/rule/rule_loss.hpp"
#include "tuner/tune/rule/rule_store.hpp"
#include "tuner/tune/rule/sampling.hpp"

namespace tuner {
namespace {

constexpr std::size_t usual_variants = 12;

// A variant's checks are never cut short, so a short budget has room for few.
std::size_t most_variants_of(const RuleJob& job) {
  constexpr double share_for_checks = 0.3;
  constexpr double usual_checks_s = 0.5;
  const std::size_t asked = job.session.options().variants.value_or(usual_variants);
  if (!job.budget_s) return asked;
  return std::clamp<std::size_t>(share_for_checks * *job.budget_s / usual_checks_s, 1, asked);
}

class RuleTuner {
 public:
  explicit RuleTuner(const RuleJob& job) : job_(job) {}

  std::vector<TuningResult> run() {
    std::vector<StoredVerdict> variants = standing_rule(job_, signature_);
    if (!variants.empty()) return results_of(variants);
    search_.take_known_faults();
    survey_.run(most_variants_);
    // Each turn that fails has ruled out a configuration.
    while (variants.empty()) {
      if (const TimeTable::Row* row = survey_.hopeless_row()) refuse_for_faults(*row);
      if (refusal_) return {with_totals(std::move(*refusal_))};
      variants = decide();
    }
    if (std::vector<StoredVerdict> earlier = better_stored_rule(variants); !earlier.empty()) {
      job_.session.compile_cache().observer().on_notice(
          "the stored rule stays, since this narrower run found no faster one");
      return results_of(earlier);
    }
    store_rule(job_, variants);
    return results_of(variants);
  }

 private:
  struct Confirmed {
    Rule::Variant variant;
    StoredVerdict stored;
  };

  [[nodiscard]] KernelTable kernels_of(const std::vector<StoredVerdict>& variants) const {
    return {job_.kt, to_record(job_.session.device()), variants};
  }

  std::vector<StoredVerdict> better_stored_rule(const std::vector<StoredVerdict>& found) {
    const TuneOptions& options = job_.session.options();
    if (!job_.budget_s && !job_.budget_configurations && options.overrides.params.empty())
      return {};
    std::vector<StoredVerdict> stored = covering_rule(job_);
    if (stored.empty() || stored.size() > options.variants.value_or(usual_variants) ||
        is_faster(job_, search_, kernels_of(found), kernels_of(stored)))
      return {};
    // Those runs may have shown a fault of it.
    return covering_rule(job_);
  }

  std::vector<Rule::Variant> choose_variants() {
    std::vector<Rule::Variant> variants;
    const auto for_misaligned = most_variants_ > 2 ? least_aligned(job_, search_) : std::nullopt;
    for (Leaf& leaf : survey_.fit(most_variants_ - (for_misaligned ? 1 : 0))) {
      const Configuration& configuration = table_.configuration(leaf.column);
      auto known = std::ranges::find(variants, configuration, &Rule::Variant::configuration);
      if (known == variants.end()) known = variants.insert(known, {configuration});
      known->regions.push_back(std::move(leaf.region));
    }
    if (for_misaligned) {
      variants.push_back({table_.configuration(for_misaligned->column),
                          {job_.shapes.bounds()},
                          true,
                          for_misaligned->alignment});
    }
    return variants;
  }

  // Empty if a variant fails.
  std::vector<StoredVerdict> decide() {
    const auto rule = std::make_shared<Rule>(Rule{job_.shapes.bounds(), signature_});
    std::vector<StoredVerdict> verdicts;
    bool all_pass = true;
    for (Rule::Variant& variant : choose_variants()) {
      const auto needs_more = [&](const Rule::Variant& each) {
        return each.alignment > variant.alignment;
      };
      if (refusal_ || rows_of(variant).empty() ||
          (variant.is_for_misaligned && std::ranges::none_of(rule->variants, needs_more)))
        continue;
      const Confirmed* confirmed = confirm(std::move(variant));
      all_pass = all_pass && confirmed != nullptr;
      if (confirmed == nullptr) continue;
      Verdict& verdict = verdicts.emplace_back(confirmed->stored).verdict;
      verdict.rule = rule;
      verdict.place_in_rule = rule->variants.size();
      rule->variants.push_back(confirmed->variant);
    }
    if (!all_pass || refusal_) return {};
    const KernelTable kernels = kernels_of(verdicts);
    if (!serves_every_row(kernels)) return {};
    const auto loss = measure_loss(job_, search_, survey_, kernels);
    if (!loss) return {};
    rule->made_at =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
    rule->shapes = table_.rows.size();
    rule->loss = *loss;
    rule->warnings = search_.warnings();
    return verdicts;
  }

  // The `require` lines may ask for more variants than there is room for.
  bool serves_every_row(const KernelTable& kernels) {
    return std::ranges::all_of(table_.rows, [&](const TimeTable::Row& row) {
      try {
        static_cast<void>(kernels.choose(row.shape.problem));
        return true;
      } catch (const NoResult& miss) {
        const std::size_t asked = job_.session.options().variants.value_or(usual_variants);
        if (std::exchange(most_variants_, asked) == asked)
          refuse(row.shape.problem,
                 fmt::format("none of {} applies, and --variants can allow more ({})",
                             count_of(asked, "variant"), miss.hint()));
        return false;
      }
    });
  }

  // An edge that the final could not reach, where another default is the reference, say, is set out
  // as a shape of its own. False if the variant fails at one.
  bool reach_edges(Verdict& verdict, const Problem& home, const std::vector<Problem>& edges) {
    const std::size_t column = table_.column_of(verdict.configuration);
    for (const Problem& edge : edges) {
      if (edge == home || std::ranges::count(verdict.verified_at, edge) != 0) continue;
      TimeTable::Row row{{edge}};
      try {
        search_.search(row, {column}, 0, ShapeSearch::beyond_budget);
      } catch (const InputError&) {
        continue;  // A corner need not be among the shapes that were asked for.
      }
      if (table_.is_banned(column)) return false;
      if (table_.time(row, column) == TimeTable::never) continue;
      verdict.verified_at.push_back(edge);
      SizeRange& range = *verdict.range;
      std::ranges::transform(range.least, edge.sizes, range.least.begin(), std::ranges::min);
      if (!range.contains(edge.sizes)) range.most.push_back(edge.sizes);
    }
    return true;
  }

  // Those that it serves, the smallest first.
  std::vector<const TimeTable::Row*> rows_of(const Rule::Variant& variant) {
    const std::size_t column = table_.column_of(variant.configuration);
    std::vector<const TimeTable::Row*> rows;
    for (const TimeTable::Row& row : table_.rows) {
      const auto has_it = [&](const Region& region) {
        return holds(region, row.shape.problem.sizes);
      };
      if (table_.time(row, column) != TimeTable::never &&
          std::ranges::any_of(variant.regions, has_it))
        rows.push_back(&row);
    }
    std::ranges::stable_sort(rows, {}, [&](const TimeTable::Row* row) {
      return volume_of(job_.shapes, row->shape.problem);
    });
    return rows;
  }

  std::optional<double> gain_of(const Rule::Variant& variant) {
    double logs = 0;
    double weights = 0;
    for (const TimeTable::Row* row : rows_of(variant)) {
      const double by_default = table_.time(*row, row->default_column);
      if (by_default == TimeTable::never) continue;
      logs += row->shape.weight *
              std::log(by_default / table_.time(*row, table_.column_of(variant.configuration)));
      weights += row->shape.weight;
    }
    return weights == 0 ? std::nullopt : std::optional(std::exp(logs / weights));
  }

  std::vector<Problem> edges_for(const Rule::Variant& variant) {
    std::vector<Problem> edges;
    for (const Region& region : variant.regions) {
      const auto rows = rows_of({variant.configuration, {region}});
      if (rows.empty()) continue;
      std::ranges::move(edges_of(job_.shapes, region, rows.back()->shape.problem,
                                 job_.where_allowed(variant.configuration)),
                        std::back_inserter(edges));
    }
    return edges;
  }

  // Null if it fails.
  const Confirmed* confirm(Rule::Variant variant) {
    for (const Confirmed& each : confirmed_) {
      if (each.variant.configuration == variant.configuration &&
          each.variant.regions == variant.regions &&
          each.variant.is_for_misaligned == variant.is_for_misaligned)
        return &each;
    }
    const std::vector<Problem> edges = edges_for(variant);
    std::optional<StoredVerdict> stored = hold_final(variant, edges);
    if (!stored || !reach_edges(stored->verdict, stored->problem, edges)) return nullptr;
    variant.gain = gain_of(variant);
    return &confirmed_.emplace_back(Confirmed{std::move(variant), std::move(*stored)});
  }

  // It also finds the variant's alignment.
  std::optional<StoredVerdict> hold_final(Rule::Variant& variant,
                                          const std::vector<Problem>& edges) {
    const Stopwatch stopwatch;
    const double prepared_before = search_.profile().preparing;
    // Races and rounding show better in a large problem.
    const auto rows = rows_of(variant);
    const auto shape = search_.open(rows[rows.size() * 2 / 3]->shape.problem);
    FinalRound final(shape->job, job_.session, shape->measurements, *shape->evaluator);
    std::optional<Verdict> verdict = final.confirm(variant.configuration, edges);
    job_.session.workers().lead().held_final = true;
    search_.profile().final +=
        stopwatch.seconds() - (search_.profile().preparing - prepared_before);
    if (!final.refusal().empty()) refuse(shape->problem, final.refusal());
    if (!verdict) {
      const Evaluation* failed = shape->measurements.find(variant.configuration);
      search_.ban(variant.configuration, shape->problem,
                  failed != nullptr
                      ? failed->outcome
                      : Outcome{Status::cannot_launch, "its results have gone from the cache"});
      return std::nullopt;
    }
    const auto is_beyond = [&](const Problem& edge) {
      return !verdict->range->contains(edge.sizes);
    };
    if (!verdict->right_at_other_sizes ||
        (final.fails_above() && std::ranges::any_of(edges, is_beyond))) {
      refuse(shape->problem,
             "a rule needs variants that are right at all its sizes" +
                 (verdict->warnings.empty() ? "" : ", but " + verdict->warnings.front()));
      return std::nullopt;
    }
    if (const auto failed =
            LaterFailures(job_.cache, job_.kt)
                .failure_of_winner(shape->measurements.task(), shape->scope, *verdict)) {
      search_.ban(variant.configuration, *failed, "failed or hung in an earlier run");
      return std::nullopt;
    }
    variant.alignment = alignment_for(job_.kt, job_.session.device().arch, final.winner().ptx);
    return StoredVerdict{shape->measurements.task(), shape->problem, std::move(*verdict),
                         final.code()};
  }

  TuningResult result_at(const Problem& problem) {
    Problem with_files = *job_.scope.problem;
    with_files.sizes = problem.sizes;
    ShapeJob shape(job_, std::move(with_files), search_.profile(), true);
    return {.device = job_.session.device(),
            .problem = shape.problem,
            .space = shape.space.space().size(),
            .strategy = job_.session.options().strategy,
            .evaluations = shape.measurements.take_evaluations()};
  }

  void refuse(const Problem& problem, const std::string& reason) {
    refusal_ = result_at(problem);
    refusal_->refusal =
        fmt::format("no rule can serve {}: at {}, {}", bounds_text(job_.kt, job_.shapes.bounds()),
                    describe(job_.kt, problem), reason);
    for (const std::string& warning : search_.warnings()) refusal_->refusal += "; " + warning;
  }

  void refuse_for_faults(const TimeTable::Row& row) {
    const bool some_ran = std::ranges::any_of(
        row.times, [](const auto& each) { return each.second != TimeTable::never; });
    refuse(row.shape.problem,
           some_ran ? "each variant that is right has a fault at another size, which a `require` "
                      "would have to rule out"
                    : "no variant is right");
  }

  TuningResult with_totals(TuningResult result) {
    result.measured = search_.measured();
    result.reused = search_.reused();
    result.profile = search_.profile();
    const Profile& profile = result.profile;
    result.profile.starting =
        stopwatch_.seconds() - profile.preparing - profile.searching - profile.final;
    result.contributions = job_.session.workers().take_contributions();
    return result;
  }

  std::vector<TuningResult> results_of(const std::vector<StoredVerdict>& variants) {
    std::vector<TuningResult> results;
    for (const StoredVerdict& each : variants)
      results.emplace_back(result_at(each.problem)).verdict = each.verdict;
    results.front() = with_totals(std::move(results.front()));
    return results;
  }

  const RuleJob& job_;
  Stopwatch stopwatch_;
  std::size_t most_variants_ = most_variants_of(job_);
  std::string signature_ = rule_signature(job_, most_variants_);
  ShapeSearch search_{job_};
  TimeTable& table_ = search_.table();
  Survey survey_{job_, search_};
  std::deque<Confirmed> confirmed_;
  std::optional<TuningResult> refusal_;
};

}  // namespace

std::vector<TuningResult> tune_rule(const RuleJob& job) { return RuleTuner(job).run(); }

}  // namespace tuner
