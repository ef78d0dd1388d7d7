#include "search/count_space.hpp"

#include <algorithm>
#include <iterator>

#include "search/stage.hpp"

namespace tuner::search {
namespace {

// A constraint call takes up to 100 ns, so each of these is 0.3 s at most. The cells take 32 MB.
constexpr std::uint64_t listing_effort = 3'000'000;
constexpr std::uint64_t sampling_effort = 3'000'000;
constexpr std::size_t listing_cells = 8'000'000;
// What every stage gets, however much the others took.
constexpr std::uint64_t least_effort = 10'000;

// The stage that sets the axes of `target` that are still open.
Stage stage_for(const Constraint& target, const std::vector<Domain>& open) {
  Stage stage;
  for (const Domain& domain : open) {
    if (reads(target, domain.axis)) stage.domains.push_back(domain);
  }
  return stage;
}

double open_combinations(const Constraint& link, const std::vector<Domain>& open) {
  double product = 1;
  for (const Domain& domain : open) {
    if (reads(link, domain.axis)) product *= static_cast<double>(domain.values.size());
  }
  return product;
}

// The constraint that is cheapest to complete comes first, so that pruning starts early.
std::vector<Stage> plan_stages(const Factor& factor) {
  if (factor.links.empty()) return {Stage{factor.domains, {}}};
  std::vector<Stage> stages;
  std::vector<Domain> open = factor.domains;
  for (Checks waiting = factor.links; !waiting.empty();) {
    const Constraint* target = *std::ranges::min_element(
        waiting, {}, [&](const Constraint* link) { return open_combinations(*link, open); });
    Stage stage = stage_for(*target, open);
    std::erase_if(open, [&](const Domain& domain) { return reads(*target, domain.axis); });
    const auto is_ready = [&](const Constraint* link) {
      return std::ranges::none_of(open, [&](const Domain& d) { return reads(*link, d.axis); });
    };
    std::ranges::copy_if(waiting, std::back_inserter(stage.checks), is_ready);
    std::erase_if(waiting, is_ready);
    stages.push_back(std::move(stage));
  }
  return stages;
}

class TableBuilder {
 public:
  TableBuilder(const std::vector<Axis>& axes, Checker& checker, std::size_t stage_count)
      : axes_(axes), checker_(checker), stages_left_(stage_count) {}

  Table build(const std::vector<Stage>& stages) {
    Table table({}, true);
    table.add({});
    for (const Stage& stage : stages) {
      if (table.rows() > 0) table = extend(table, stage);
      if (!stage.checks.empty()) --stages_left_;
    }
    cells_left_ -= std::min(cells_left_, table.cells());
    return table;
  }

 private:
  Table extend(const Table& parents, const Stage& stage) {
    if (auto listed = try_listing(parents, stage)) return std::move(*listed);
    // Half of what is left, since only a selective stage uses up its share, and few are.
    const std::uint64_t share = sampling_left_ / std::min<std::size_t>(stages_left_, 2);
    const std::uint64_t before = checker_.effort();
    Table sampled = sample_stage(parents, stage, axes_, share + least_effort, checker_);
    sampling_left_ -= std::min(sampling_left_, checker_.effort() - before);
    return sampled;
  }

  std::optional<Table> try_listing(const Table& parents, const Stage& stage) {
    if (!parents.complete()) return std::nullopt;
    if (stage.checks.empty()) return list_stage(parents, stage, axes_, {}, checker_);
    const std::uint64_t before = checker_.effort();
    const Allowance allowance{listing_left_ + least_effort, cells_left_ + least_effort};
    auto listed = list_stage(parents, stage, axes_, allowance, checker_);
    listing_left_ -= std::min(listing_left_, checker_.effort() - before);
    return listed;
  }

  const std::vector<Axis>& axes_;
  Checker& checker_;
  std::size_t stages_left_;
  std::uint64_t listing_left_ = listing_effort;
  std::uint64_t sampling_left_ = sampling_effort;
  std::size_t cells_left_ = listing_cells;
};

}  // namespace

std::vector<Table> count_space(const std::vector<Axis>& axes, std::span<const Factor> factors,
                               Checker& checker) {
  std::vector<std::vector<Stage>> plans;
  std::size_t stage_count = 0;
  for (const Factor& factor : factors) {
    plans.push_back(plan_stages(factor));
    if (!factor.links.empty()) stage_count += plans.back().size();
  }
  TableBuilder builder(axes, checker, stage_count);
  std::vector<Table> tables;
  tables.reserve(plans.size());
  for (const auto& plan : plans) tables.push_back(builder.build(plan));
  return tables;
}

}  // namespace tuner::search
