#include "tuner/tune/search/speculative_compile.hpp"

#include <algorithm>

#include "tuner/planning/param_space.hpp"
#include "tuner/planning/planner.hpp"
#include "tuner/workers/compile/compile_options.hpp"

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
void request_first_of_sweep(CompileCache& compile_cache, const Scope& scope,
                            VariantQueue& variants) {
  const TuneOptions& options = compile_cache.options();
  if (options.strategy != search::Kind::exhaustive || space_depends_on_device(compile_cache.kt()))
    return;
  const ParamSpace space(compile_cache.kt(), scope,
                         param_values(compile_cache.kt(), options.overrides));
  const auto sweep = search::make_strategy(options.strategy, space.space(), {.seed = options.seed});
  const std::size_t enough = 2 * compile_cache.pool().settings().jobs;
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

void compile_speculatively(CompileCache& compile_cache, std::int64_t likely_arch) try {
  const Template& kt = compile_cache.kt();
  if (!kt.sized_types.empty()) return;  // Those need a compile before any other.
  const DeviceInfo likely{.kind = "cuda", .arch = likely_arch};
  Scope scope{.device = facts_of(likely)};
  const std::vector<Problem> problems = list_problems(kt, compile_cache.options().overrides, scope);
  scope.problem = &problems.front();
  CompileCache::Code& code = compile_cache.guess_code(
      problems.front(), default_configuration(kt, scope), arch_for(kt, likely));
  request_first_of_sweep(compile_cache, scope, code.variants);
} catch (const Error&) {
  return;  // It may come from the guess. If not, it comes again once the device is known.
}

}  // namespace tuner
