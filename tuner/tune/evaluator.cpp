#include "tuner/tune/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tuner/backend/host_program.hpp"
#include "tuner/language/compile_hints.hpp"
#include "tuner/language/compile_log.hpp"
#include "tuner/language/varied_params.hpp"
#include "tuner/planning/device_limits.hpp"
#include "tuner/support/text.hpp"
#include "tuner/tune/timing_data.hpp"

namespace tuner {
namespace {

constexpr std::size_t longest_message = 2000;

// An empty grid is a mistake at the size being tuned, unless a size is 0.
Planner::EmptyGrid empty_grid_rule(Slot slot, const Problem& problem) {
  const bool has_work = std::ranges::count(problem.sizes, 0) == 0;
  return slot == Slot::tuned && has_work ? Planner::EmptyGrid::refuse : Planner::EmptyGrid::skip;
}

std::string other_reference(const Job& job, std::string_view fault) {
  const std::string params = varied_params(job.kt, job.defaults);
  if (params.empty()) return {};
  return fmt::format(
      "the default configuration ({}) is the reference, and {}; give one that works as `default`, "
      "or add an `expect` line",
      params, fault);
}

}  // namespace

Resources resources_of(const Interface& interface) {
  Resources most;
  for (const Interface::Kernel& kernel : interface.kernels) {
    most = {std::max(most.registers, kernel.compiled.registers),
            std::max(most.spill_bytes, kernel.compiled.spill_bytes),
            std::max(most.shared_bytes, kernel.compiled.shared_bytes)};
  }
  return most;
}

Outcome compile_failure(const Variant& variant) {
  std::string_view errors = variant.errors;
  if (errors.size() > longest_message) {
    errors = errors.substr(0, std::min(errors.rfind('\n', longest_message), longest_message));
  }
  return {Status::compile_error, std::string(errors), variant.killed, variant.exceeded_limit_s};
}

Outcome check_workspace(const Template& kt, const Plan& plan, const Scope& scope) {
  if (!kt.most_workspace) return {};
  const std::int64_t most = kt.most_workspace->evaluate(scope);
  const std::size_t bytes = launch::place_scratch(plan.schedule, plan, 0, nullptr);
  if (std::cmp_less_equal(bytes, most)) return {};
  return {Status::over_limit, fmt::format("it needs {} bytes of workspace, and the limit is {}",
                                          with_commas(bytes), with_commas(most))};
}

Outcome launch_refusal(const Job& job, const DeviceInfo& device,
                       const Configuration& configuration) try {
  Scope scope = job.scope;
  scope.configuration = &configuration;
  // Throws for what only the compiler could tell.
  const auto value_of = [&](const Expression& expression) {
    if (expression.uses().resident_blocks || !expression.uses().sized_types.empty())
      throw InputError("");
    return expression.evaluate(scope);
  };
  const auto extent_of = [&](const std::array<Expression, 3>& extent) {
    return Extent{value_of(extent[0]), value_of(extent[1]), value_of(extent[2])};
  };
  for (const Launch& launch : job.kt.launches) {
    if ((launch.condition && value_of(*launch.condition) == 0) ||
        (launch.count && value_of(*launch.count) == 0))
      continue;
    Geometry geometry{.block = extent_of(launch.block),
                      .shared_bytes = value_of(launch.shared_bytes)};
    const CompiledKernel smallest{.registers = 1};
    auto obstacle = block_obstacle(device, smallest, geometry);
    if (!obstacle) geometry.grid = extent_of(launch.grid);
    if (!obstacle && std::ranges::count(geometry.grid, 0) == 0)
      obstacle = grid_obstacle(device, smallest, geometry);
    if (obstacle) return {Status::cannot_launch, *obstacle};
  }
  return {};
} catch (const InputError&) {
  return {};
}

Evaluator::Evaluator(const Job& job, DeviceSession& session, Profile& profile)
    : job_(job),
      session_(session),
      profile_(profile),
      code_(session.compile_cache().code_for(job.problem, job.defaults, session.arch())) {
  session.workers().forget_problem();
  session.start_device();
}

Evaluator::~Evaluator() {
  const VariantQueue::Totals totals = code_.totals();
  const VariantQueue::Totals before = std::exchange(code_.reported, totals);
  profile_.compiles += totals.programs - before.programs;
  profile_.variants_compiled += totals.variants - before.variants;
  profile_.compiling += totals.seconds - before.seconds;
  code_.variants.abandon();
}

// What is wrong with the default's arguments is wrong with the template.
void Evaluator::check_default() const {
  const Variant& variant = *code_.variants.default_variant();
  if (variant.state != Variant::State::ok) return;
  try {
    const Planner planner({job_.kt, job_.problem, job_.defaults}, variant.interface,
                          session_.device());
    static_cast<void>(planner.plan(empty_grid_rule(Slot::tuned, job_.problem)));
  } catch (const Unlaunchable& error) {
    if (!job_.kt.default_is_reference()) return;
    const std::string hint = other_reference(job_, "cannot be launched");
    if (hint.empty()) throw;
    const std::string_view text = error.what();
    throw Unlaunchable(Error::CompilerLog{text.substr(0, text.find("\n  hint: "))}, hint);
  }
}

void Evaluator::check_reference_compiles() const {
  const Variant& variant = *code_.variants.default_variant();
  if (!job_.kt.default_is_reference() || job_.kt.params.empty() || code_.oracle->binary.ok ||
      variant.state == Variant::State::ok) {
    return;
  }
  const std::string log = final_log({job_.kt, job_.problem, job_.defaults}, variant.errors);
  if (!rules_variant_out(log)) throw compile_error(job_.kt, log);
  throw InputError(Error::CompilerLog{compile_error(job_.kt, log).message()},
                   other_reference(job_, "does not compile"));
}

std::string Evaluator::reference_library() {
  if (!job_.kt.reference_is_on_host()) return {};
  const Binary& library = code_.host_library->binary();
  if (library.ok) return library.image;
  if (lacks_dependency(library)) throw Unavailable("cannot build the `reference`: " + library.log);
  throw compile_error(job_.kt, readable_log(job_.kt, library.log));
}

std::string Evaluator::tensor_benchmarks() {
  return code_.tensor_benchmarks ? code_.tensor_benchmarks->binary().image : "";
}

const PreparedProblem& Evaluator::prepare() {
  if (prepared_) return *prepared_;
  const Stopwatch stopwatch;
  session_.await_device();
  session_.loop().run_until([this] {
    return code_.oracle && code_.variants.default_variant()->state != Variant::State::compiling;
  });
  if (code_.oracle->killed)
    throw Unavailable("cannot build the oracle: " + code_.oracle->binary.log);
  check_reference_compiles();
  const Instance defaults{job_.kt, job_.problem, job_.defaults};
  const Binary& oracle = code_.oracle->binary;
  if (!oracle.ok) throw compile_error(job_.kt, final_log(defaults, oracle.log));
  oracle_.emplace(defaults, oracle, session_.device(), reference_library());
  check_default();
  oracle_->check_verify_sizes(job_.scope, *code_.variants.default_variant());
  prepared_ =
      oracle_->prepare(session_.client(), Slot::tuned, job_.problem,
                       {.has_given_arrays = true, .judging = {.most_error = job_.kt.most_error}});
  if (prepared_->usable && prepared_->reference.ok()) {
    times_on_signed_ = time_on_signed_data(job_, session_, *this);
    session_.workers().share_problem();
  }
  profile_.preparing += stopwatch.seconds();
  return *prepared_;
}

PreparedProblem Evaluator::prepare_other(const Problem& problem, Conditions conditions) {
  conditions.has_given_arrays = problem == job_.problem;
  return oracle_->prepare(session_.client(), Slot::other, problem, conditions);
}

// Types that say what the problem is must not change with the params.
void Evaluator::check_types(const Interface& interface) const {
  const Template& kt = job_.kt;
  const Interface& nominal = oracle_->interface();
  const auto refuse = [](const Snippet& type, std::string_view role) {
    throw InputError(
        type.position, fmt::format("{} changes with a param, so it cannot be {}", type.text, role),
        "params only say how a problem is solved; make that param `fixed`, or spell the size out");
  };
  for (std::size_t index = 0; index < kt.buffers.size(); ++index) {
    const ProbedType& type = interface.buffers[index];
    const ProbedType& wanted = nominal.buffers[index];
    if (kt.buffers[index].role == Buffer::Role::scratch) continue;
    if (type.name != wanted.name || type.bytes != wanted.bytes)
      refuse(kt.buffers[index].type, "a buffer's type");
  }
  const auto check_sizes = [&](const Expression& expression) {
    for (const std::size_t type : expression.uses().sized_types) {
      if (interface.sized_types[type].bytes == job_.scope.size_of(type)) continue;
      refuse(kt.sized_types[type], "used in `require` or in a buffer's length");
    }
  };
  for (const Expression& requirement : kt.requirements) check_sizes(requirement);
  for (const Buffer& buffer : kt.buffers) {
    if (buffer.role != Buffer::Role::scratch) check_sizes(buffer.length);
  }
}

Evaluator::Readied Evaluator::ready(const Configuration& configuration,
                                    const Variant& variant) const {
  return ready(Slot::tuned, {job_.kt, job_.problem, configuration}, *prepared_, variant);
}

Evaluator::Readied Evaluator::ready_at(const Problem& problem, const PreparedProblem& prepared,
                                       const Configuration& configuration,
                                       const Variant& variant) const {
  return ready(Slot::other, {job_.kt, problem, configuration}, prepared, variant);
}

Evaluator::Readied Evaluator::ready(Slot slot, const Instance& instance,
                                    const PreparedProblem& prepared, const Variant& variant) const {
  if (variant.state != Variant::State::ok) {
    Outcome failure = compile_failure(variant);
    // If no variant compiles, this message ends the run by itself.
    if (instance.configuration == job_.defaults) failure.message += configuration_note(instance);
    return failure;
  }
  if (!prepared.usable) return qualified({}, prepared, instance.configuration);
  check_types(variant.interface);
  try {
    const Planner planner(instance, variant.interface, session_.device(), &prepared.constants);
    Plan plan = planner.plan(empty_grid_rule(slot, instance.problem));
    if (slot == Slot::tuned && plan.launches.empty())
      return Outcome{Status::cannot_launch,
                     "launches nothing, so there is nothing to check or to time"};
    if (Outcome outcome = check_workspace(job_.kt, plan, job_.scope);
        slot == Slot::tuned && !outcome.ok())
      return outcome;
    return Runnable{slot, *variant.image, std::move(plan),
                    describe(job_.kt, instance.configuration)};
  } catch (const InputError& error) {
    return Outcome{Status::cannot_launch, error.message()};
  }
}

Evaluator::Readied Evaluator::ready_baseline() try {
  if (!code_.host_library)
    return Outcome{Status::cannot_launch, "the cpu device cannot call host functions"};
  const Binary& library = code_.host_library->binary();
  if (!library.ok)
    return Outcome{Status::compile_error, readable_log(job_.kt, library.log),
                   lacks_dependency(library)};
  const Planner planner({job_.kt, job_.problem, job_.defaults}, interface(), session_.device(),
                        &prepared_->constants);
  return Runnable{Slot::tuned, library.image, planner.plan_lines(job_.kt.baseline), "baseline"};
} catch (const InputError& error) {
  return Outcome{Status::cannot_launch, error.message()};
}

Outcome Evaluator::qualified(Outcome outcome, const PreparedProblem& prepared,
                             const Configuration& configuration) const {
  if (prepared.reference.ok()) {
    if (job_.kt.default_is_reference() && configuration == job_.defaults &&
        outcome.status == Status::wrong && !outcome.message.starts_with("changed the input")) {
      add_context(outcome, "the default configuration is the reference, and disagrees with itself");
    }
    return outcome;
  }
  if (configuration == job_.defaults) return prepared.reference;
  if (!outcome.ok() && outcome.status != Status::wrong) return outcome;
  return {Status::wrong,
          fmt::format(
              "cannot be checked, since the default configuration is the reference and is itself "
              "faulty ({}); add an `expect` line",
              name_of(prepared.reference.status)),
          false, prepared.reference.exceeded_limit_s};
}

}  // namespace tuner
