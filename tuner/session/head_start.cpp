#include "tuner/session/head_start.hpp"

#include <algorithm>

#include "tuner/measure/plan.hpp"
#include "tuner/session/param_space.hpp"
#include "tuner/session/target.hpp"

namespace tuner {
namespace {

constexpr std::uint64_t most_looked_at = 1024;

bool space_depends_on_device(const Template& kt) {
  const auto asks_device = [](const Expression& expression) { return expression.uses().device; };
  const auto has_such_a_size = [&](const SizeLine& line) {
    return std::ranges::any_of(line.rows, [&](const std::vector<Expression>& row) {
      return std::ranges::any_of(row, asks_device);
    });
  };
  return std::ranges::any_of(kt.requirements, asks_device) ||
         std::ranges::any_of(kt.size_lines, has_such_a_size);
}

// What other strategies ask for first depends on the device, or takes long to find out.
void request_first_of_sweep(Workshop& workshop, const Scope& scope, VariantQueue& variants) {
  const TuneOptions& options = workshop.options();
  if (options.strategy != search::Kind::exhaustive || space_depends_on_device(workshop.kt()))
    return;
  const ParamSpace space(workshop.kt(), scope, param_values(workshop.kt(), options.overrides));
  const auto sweep = search::make_strategy(options.strategy, space.space(), {.seed = options.seed});
  const std::size_t enough = 2 * workshop.pool().settings().jobs;
  const auto limit = std::min(most_looked_at, options.budget_configurations.value_or(UINT64_MAX));
  // The default counts against a budget.
  for (std::uint64_t asked = 1; asked < limit && variants.waiting() < enough; ++asked) {
    const auto point = sweep->ask();
    if (!point) break;
    variants.request(space.configuration_at(*point));
  }
  variants.advance();
}

}  // namespace

void take_head_start(Workshop& workshop, std::int64_t likely_arch) try {
  const Template& kt = workshop.kt();
  if (!kt.sized_types.empty()) return;  // Those need a compile before any other.
  const DeviceInfo likely{.kind = "cuda", .arch = likely_arch};
  Scope scope{.device = facts_of(likely)};
  const std::vector<Problem> problems = list_problems(kt, workshop.options().overrides, scope);
  scope.problem = &problems.front();
  Workshop::Code& code =
      workshop.guess_code(problems.front(), default_configuration(kt, scope), arch_for(kt, likely));
  request_first_of_sweep(workshop, scope, code.variants);
} catch (const Error&) {
  return;  // It may come from the guess. If not, it comes again once the device is known.
}

}  // namespace tuner
