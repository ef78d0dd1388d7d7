#include "tuner/tune/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <map>

#include "tuner/backend/cuda/nvcc/nvcc.hpp"
#include "tuner/backend/host_program.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/planning/param_space.hpp"
#include "tuner/planning/shape_set.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/broken_source.hpp"
#include "tuner/tune/evaluator.hpp"
#include "tuner/workers/compile/compile_options.hpp"
#include "tuner/workers/device/oracle_program.hpp"

namespace tuner {
namespace {

constexpr double most_variants = 100'000;
constexpr std::size_t lookahead = 2048;

std::string chosen_arch(const Template& kt, const std::string& asked) {
  if (asked.empty()) return usual_arch(kt);
  const std::size_t digits_end = std::min(asked.find_first_not_of("0123456789", 3), asked.size());
  const std::string suffix = asked.substr(digits_end);
  if (!asked.starts_with("sm_") || digits_end < 5 || digits_end > 6 ||
      (!suffix.empty() && suffix != "a" && suffix != "f")) {
    throw InputError(fmt::format("'{}' is not an architecture", asked),
                     "write it like sm_80 or sm_90a");
  }
  if (kt.archs.empty()) return asked;
  try {
    return arch_for(kt, typical_gpu(std::stoi(asked.substr(3))));
  } catch (const Unavailable& error) {
    throw InputError(error.message(), error.hint());
  }
}

CheckedVariant examine(const Job& job, const Configuration& configuration, const Variant& variant,
                       const DeviceInfo& device) {
  const Instance instance{job.kt, job.problem, configuration};
  const bool is_default = configuration == job.defaults;
  CheckedVariant checked{configuration};
  if (variant.state != Variant::State::ok) {
    // A run would not have compiled it.
    checked.outcome = launch_refusal(job, device, configuration);
    if (checked.outcome.ok()) checked.outcome = compile_failure(variant);
    return checked;
  }
  checked.resources = resources_of(variant.interface);
  checked.is_from_nvcc = std::ranges::any_of(
      variant.interface.kernels, [](const auto& kernel) { return kernel.compiled.is_from_nvcc; });
  try {
    const Planner planner(instance, variant.interface, device);
    for (const Buffer& buffer : instance.kt.buffers) {
      if (buffer.role != Buffer::Role::scratch) static_cast<void>(planner.bytes_of(buffer));
    }
    const Plan plan = planner.plan(Planner::EmptyGrid::refuse);
    checked.outcome = check_workspace(instance.kt, plan, planner.scope());
    for (const Plan::Launch& launch : plan.launches) {
      const Occupancy each =
          occupancy(device, variant.interface.kernels[launch.line].compiled, launch.geometry);
      if (!checked.occupancy || each.fraction < checked.occupancy->fraction)
        checked.occupancy = each;
    }
  } catch (const InputError& error) {
    if (is_default && dynamic_cast<const Unlaunchable*>(&error) == nullptr) throw;
    checked.outcome = {Status::cannot_launch, error.message()};
  }
  return checked;
}

CompilePool::Settings settings_with_store(const Template& kt, const CompileOptions& options) {
  CompilePool::Settings settings = pool_settings(options, cuda_backend());
  settings.store = std::make_shared<CodeStore>(kt, cuda_backend(), options.worker_program);
  return settings;
}

class Checker {
 public:
  Checker(const Template& kt, const CheckOptions& options, const Observer& observer)
      : kt_(kt),
        options_(options),
        observer_(observer),
        arch_(chosen_arch(kt, options.arch)),
        device_(typical_gpu(std::stoi(arch_.substr(3)))),
        loop_([this, &observer] { observer.on_progress(progress_); }),
        pool_(settings_with_store(kt, options.compile), loop_) {}

  std::vector<CheckResult> run() {
    const auto values = param_values(kt_, options_.overrides);
    Scope scope{.device = facts_of(device_),
                .size_of = compiled_sizes(kt_, std::nullopt, arch_, pool_)};
    std::vector<CheckResult> results;
    for (const Problem& problem : problems(scope)) {
      scope.problem = &problem;
      if (compiled_for_ != problem.fixed)
        scope.size_of = compiled_sizes(kt_, problem, arch_, pool_);
      const Configuration defaults = default_configuration(kt_, scope);
      results.push_back(
          check_problem({kt_, problem, scope, defaults}, ParamSpace(kt_, scope, values)));
    }
    return results;
  }

 private:
  std::vector<Problem> problems(Scope scope) {
    if (!has_ranges(kt_, options_.overrides)) return list_problems(kt_, options_.overrides, scope);
    std::vector<Problem> ends;
    for (const std::vector<Literal>& fixed : fixed_combinations(kt_, options_.overrides)) {
      const Problem blank{std::vector<std::int64_t>(kt_.sizes.size()), fixed,
                          data_sets(kt_, options_.overrides.data).front()};
      scope.problem = &blank;
      scope.size_of = compiled_sizes(kt_, blank, arch_, pool_);
      std::ranges::move(ShapeSet(kt_, options_.overrides, scope).ends(), std::back_inserter(ends));
    }
    return ends;
  }

  CheckResult check_problem(const Job& job, const ParamSpace& space) {
    CheckResult result{arch_, job.problem, space.space().size()};
    if (options_.all_variants && result.space.value > most_variants) {
      throw InputError(fmt::format("--all would compile {:.3g} variants, and the limit is {}",
                                   result.space.value, with_commas(most_variants)),
                       "narrow the space with --param");
    }
    const Instance defaults{kt_, job.problem, job.defaults};
    // Sizes are not compiled in, but they may change which configuration is the default.
    const bool has_new_fixed = std::exchange(compiled_for_, job.problem.fixed) != job.problem.fixed;
    if (has_new_fixed) {
      variants_.emplace(kt_, job.problem, job.defaults, arch_, pool_, loop_);
      oracles_.clear();
    }
    VariantQueue& variants = *variants_;
    const VariantQueue::Handle default_variant = variants.request_alone(job.defaults);
    std::optional<BackgroundCompile> host_library;
    if (kt_.has_host_calls() && has_new_fixed)
      host_library.emplace(host_program(defaults, arch_), pool_, loop_);
    const auto [known, is_new] = oracles_.try_emplace(describe(kt_, job.defaults));
    if (is_new) known->second = pool_.compile(oracle_program(defaults, arch_)).binary;
    Binary oracle_binary = known->second;
    const Variant& by_default = *default_variant;
    loop_.run_until([&] { return by_default.state != Variant::State::compiling; });
    if (by_default.state != Variant::State::ok && !options_.all_variants)
      throw compile_error(kt_, by_default.errors + configuration_note(defaults));
    if (!oracle_binary.ok) oracle_binary.log = final_log(defaults, oracle_binary.log);
    std::optional<Oracle> oracle;
    if (oracle_binary.ok || by_default.state == Variant::State::ok) {
      oracle.emplace(defaults, std::move(oracle_binary), device_).check(job.problem);
    }
    result.variants.push_back(examine(job, job.defaults, by_default, device_));
    if (oracle) oracle->check_verify_sizes(job.scope, by_default);
    if (host_library) check_host_library(host_library->binary());
    if (options_.all_variants) check_others(job, space, variants, result);
    throw_if_source_is_broken(kt_, result.variants);
    return result;
  }

  void check_host_library(const Binary& library) const {
    if (library.ok) return;
    if (!lacks_dependency(library)) throw compile_error(kt_, readable_log(kt_, library.log));
    observer_.on_notice("the host functions were not checked: " +
                        library.log.substr(0, library.log.find('\n')));
  }

  void check_others(const Job& job, const ParamSpace& space, VariantQueue& variants,
                    CheckResult& result) {
    const auto strategy = search::make_strategy(search::Kind::exhaustive, space.space(), {});
    std::deque<std::pair<Configuration, VariantQueue::Handle>> pending;
    while (true) {
      for (std::optional<search::Point> point;
           pending.size() < lookahead && (point = strategy->ask());) {
        const Configuration configuration = space.configuration_at(*point);
        if (configuration != job.defaults)
          pending.emplace_back(configuration, variants.request(configuration));
      }
      if (pending.empty()) return;
      variants.advance();
      const auto& [configuration, variant] = pending.front();
      loop_.run_until([&] { return variant->state != Variant::State::compiling; });
      result.variants.push_back(examine(job, configuration, *variant, device_));
      progress_ = {Progress::Stage::searching, result.variants.size(),
                   progress_.failed + (result.variants.back().outcome.ok() ? 0 : 1),
                   result.space.value};
      pending.pop_front();
    }
  }

  const Template& kt_;
  const CheckOptions& options_;
  const Observer& observer_;
  std::string arch_;
  DeviceInfo device_;
  std::optional<std::vector<Literal>> compiled_for_;  // These `fixed` values.
  Progress progress_;
  EventLoop loop_;
  CompilePool pool_;
  std::optional<VariantQueue> variants_;
  std::map<std::string, Binary> oracles_;  // By the default.
};

}  // namespace

std::vector<CheckResult> check(const Template& kt, const CheckOptions& options,
                               const Observer& observer) {
  if (const auto notice = host_code_notice(kt, cuda_backend())) observer.on_notice(*notice);
  return Checker(kt, options, observer).run();
}

}  // namespace tuner
