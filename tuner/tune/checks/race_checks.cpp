#include "tuner/tune/checks/race_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "tuner/tune/checks/size_trials.hpp"

namespace tuner {
namespace {

// Repeated, these are in most types: huge, hugely negative, zero, NaN or -1, and small or true.
// No one of them shows through a maximum, a minimum, a sum and a product alike.
constexpr std::array<std::uint8_t, 5> garbage_bytes = {0x7b, 0xfb, 0x00, 0xff, 0x01};

struct Provocation {
  RacePlan plan;
  std::string_view diagnosis;
};

double seconds_to_spend(const DeviceInfo& device, bool is_winner) {
  return (is_winner ? 10 : 1) * backend_of(device).timing_policy().race_check_s;
}

RacePlan garbage_plan(const DeviceInfo& device, bool is_winner) {
  RacePlan plan{.least_rounds = is_winner ? garbage_bytes.size() : 1,
                .seconds = seconds_to_spend(device, is_winner)};
  for (const std::uint8_t byte : garbage_bytes) plan.rounds.push_back({.shared_byte = byte});
  return plan;
}

// On the cpu device, two opposite orders put each thread ahead of each other one. A GPU's delays
// are random, and must outlast whatever lies between two barriers: from about 1 us to 64 us.
RacePlan order_plan(const DeviceInfo& device, Disturbance::Order order, bool is_winner) {
  const bool is_of_warps = order == Disturbance::Order::warps;
  const TimingPolicy& policy = backend_of(device).timing_policy();
  const std::uint32_t most = policy.most_orders * (is_winner ? 3 : 1);
  RacePlan plan{.seconds = seconds_to_spend(device, is_winner)};
  if (is_winner) plan.least_rounds = is_of_warps ? policy.least_warp_orders : 2;
  for (std::uint32_t shuffle = 0; shuffle < most; ++shuffle) {
    const std::uint32_t pair = shuffle / 2;
    plan.rounds.push_back({order, shuffle, 2048U << (pair % 4 * 2), garbage_bytes.at(pair % 2)});
  }
  return plan;
}

bool uses_shared_memory(const Plan& plan, const Interface& interface) {
  return std::ranges::any_of(plan.launches, [&](const Plan::Launch& launch) {
    return launch.geometry.shared_bytes + interface.kernels.at(launch.line).compiled.shared_bytes >
           0;
  });
}

// A variable may also hide in a function or behind a macro, which only the winner is tried for.
// PTX declares them all, but the cpu device has none.
bool may_keep_state(const Code& code, const Variant& variant, const Plan& plan, bool is_winner) {
  const auto is_kept = [](const Plan::Scratch& scratch) { return !scratch.is_filled; };
  if (code.has_device_variables || std::ranges::any_of(plan.scratch(), is_kept)) return true;
  if (!is_winner) return false;
  if (!variant.ptx.empty()) {
    return variant.ptx.find(".global .align") != std::string::npos ||
           variant.ptx.find(".global .attribute") != std::string::npos;
  }
  return std::ranges::any_of(std::array{"static", "__device__", "__managed__"}, [&](auto word) {
    return std::ranges::binary_search(code.identifiers, word);
  });
}

// Of those that it has passed at, one with the most odd sizes. Enough elements for several blocks
// keep it quick.
std::optional<Problem> odd_problem_of(const Candidate& candidate) {
  constexpr double wanted_volume = 10'000;
  const auto merit = [](const Problem& problem) {
    double volume = 1;
    int odd = 0;
    for (const std::int64_t size : problem.sizes) {
      volume *= std::max<double>(size, 1);
      odd += size > 1 && size % 2 != 0 ? 1 : 0;
    }
    return std::pair(odd, -std::abs(std::log(volume / wanted_volume)));
  };
  if (candidate.tuned_size_only || candidate.passed_at.empty()) return std::nullopt;
  return std::ranges::max(candidate.passed_at, {}, merit);
}

// Of those that it has passed at and that are quick, the least that has the most sizes grown.
std::optional<Problem> larger_problem_of(const Trials& trials, Candidate& candidate) {
  const std::vector<std::int64_t>& tuned = trials.job().problem.sizes;
  const double most_growth =
      trials.session().policy().growth_s / 2 / trials.tuned_seconds(std::array{&candidate});
  std::optional<Problem> best;
  std::pair<int, double> best_merit;
  for (const Problem& problem : candidate.passed_at) {
    int grown = 0;
    double growth = 1;
    for (std::size_t at = 0; at < tuned.size(); ++at) {
      grown += problem.sizes[at] > 2 * tuned[at] ? 1 : 0;
      growth *= std::max<double>(problem.sizes[at], 1) / std::max<double>(tuned[at], 1);
    }
    if (growth > most_growth || std::pair(grown, -growth) <= best_merit) continue;
    best = problem;
    best_merit = {grown, -growth};
  }
  return candidate.tuned_size_only ? std::nullopt : best;
}

}  // namespace

void RaceChecks::expect(const Configuration& configuration) {
  if (session_.capabilities().delays_warps_in_code)
    evaluator_.variants().request_disturbed(configuration);
}

Outcome RaceChecks::check(const Configuration& configuration, const Runnable& runnable,
                          bool is_winner) {
  if (std::ranges::any_of(passed_, [&](const auto& each) {
        return each.first == configuration && (each.second || !is_winner);
      })) {
    return {};
  }
  const auto [original, altered] = await_code(configuration);
  if (original->state == Variant::State::failed) return compile_failure(*original);
  // This comes first, since a run on other data also leaves its traces in shared memory.
  Outcome outcome = check_disturbed(*altered, original->interface, runnable, is_winner);
  if (outcome.ok() &&
      may_keep_state(session_.compile_cache().kt().code, *original, runnable.plan, is_winner))
    outcome = check_state(runnable);
  if (outcome.ok()) passed_.emplace_back(configuration, is_winner);
  return outcome;
}

Outcome RaceChecks::check_order(const Configuration& configuration, const Runnable& runnable) {
  const auto [original, altered] = await_code(configuration);
  return check_disturbed(*altered, original->interface, runnable, true);
}

void RaceChecks::check_at_odd_size(Trials& trials, Candidate& candidate, bool is_winner) {
  if (const std::optional<Problem> problem = odd_problem_of(candidate))
    check_in(trials, size_trial(trials.job(), *problem), candidate, is_winner);
}

void RaceChecks::check_at_larger_size(Trials& trials, Candidate& candidate, bool is_winner) {
  const std::optional<Problem> problem = larger_problem_of(trials, candidate);
  if (!problem) return;
  Trial trial = size_trial(trials.job(), *problem);
  trial.conditions.judging.leniency = Leniency::gross;
  trial.conditions.judging.usual_scales = trials.tuned().report.scales;
  check_in(trials, std::move(trial), candidate, is_winner);
}

void RaceChecks::check_in(Trials& trials, Trial trial, Candidate& candidate, bool is_winner) {
  const Programs own = await_code(candidate.configuration);
  if (own.altered->state != Variant::State::ok || !own.altered->image) return;
  const Evaluator::Readied tuned = evaluator_.ready(candidate.configuration, *own.original);
  const auto* runnable = std::get_if<Runnable>(&tuned);
  if (runnable == nullptr || !uses_shared_memory(runnable->plan, own.original->interface)) return;

  trial.conditions.judging.is_thorough = true;
  trial.own_check = [&](const Candidate& each, const Runnable& readied) {
    return check_disturbed(*await_code(each.configuration).altered, each.variant->interface,
                           readied, is_winner);
  };
  const auto test = [&](Candidates group) {
    for (Candidate* each : group) each->variant = await_code(each->configuration).original;
    trials.run(trial, group);
  };
  const std::array candidates{&candidate};
  if (!trials.some_pass("races " + trial.context, candidates, test)) keep_to_tuned_size(candidates);
}

RaceChecks::Programs RaceChecks::await_code(const Configuration& configuration) {
  VariantQueue& variants = evaluator_.variants();
  const VariantQueue::Handle original = variants.request_alone(configuration);
  const VariantQueue::Handle altered = !session_.capabilities().delays_warps_in_code
                                           ? original
                                           : variants.request_disturbed(configuration);
  session_.loop().run_until([&] {
    return original->state != Variant::State::compiling &&
           altered->state != Variant::State::compiling;
  });
  return {original, altered};
}

Outcome RaceChecks::run(const Runnable& runnable, RacePlan plan) {
  return session_.client().call(request::CheckRaces{runnable, std::move(plan)}).outcome;
}

// Variables are dirtied only by the variant's own runs. Garbage in them would fail a table, or a
// counter that the last block resets.
Outcome RaceChecks::check_state(const Runnable& runnable) {
  using enum RacePlan::OtherData;
  for (const RacePlan::OtherData data : {redrawn, high, low, rotated}) {
    Outcome outcome = run(runnable, {.other_data = data});
    const bool died = outcome.status == Status::crashed || outcome.status == Status::timeout;
    // Only another draw is sure to be data that the kernel is meant for.
    if (outcome.ok() || (died && data != redrawn)) continue;
    add_context(
        outcome,
        "depends on what a run on other inputs left in a __device__ variable or in scratch");
    return outcome;
  }
  return {};
}

Outcome RaceChecks::check_disturbed(const Variant& altered, const Interface& interface,
                                    Runnable runnable, bool is_winner) {
  const DeviceInfo& device = session_.device();
  const auto give_up = [&](std::string_view what, std::string_view reason) {
    if (!is_winner) return;
    session_.compile_cache().observer().on_notice(
        fmt::format("the fastest variant is not fully checked for races, since {}: {}", what,
                    reason.substr(0, reason.find('\n'))));
  };
  if (altered.state == Variant::State::failed) {
    give_up("its altered copy does not compile", altered.errors);
    return {};
  }
  if (!altered.image) return {};
  runnable.image = *altered.image;

  std::vector<Provocation> provocations = {
      {order_plan(device, Disturbance::Order::warps, is_winner),
       "has a race, since it fails when warps and blocks run in another order (is a "
       "__syncthreads() missing?)"},
      {order_plan(device, Disturbance::Order::lanes, is_winner),
       "has a race, since it fails when the threads of a warp do not run in step (is a "
       "__syncwarp() missing?)"}};
  if (uses_shared_memory(runnable.plan, interface)) {
    provocations.insert(provocations.begin(), {garbage_plan(device, is_winner),
                                               "reads shared memory before it is written"});
  }
  for (const auto& [plan, diagnosis] : provocations) {
    Outcome outcome = run(runnable, plan);
    if (outcome.ok()) continue;
    const bool is_delayed = plan.rounds.front().order != Disturbance::Order::usual;
    if (is_delayed && outcome.status == Status::timeout) {
      give_up("it is too slow with its threads held back", outcome.message);
      return {};
    }
    if (outcome.status == Status::cannot_launch || fails_undisturbed(runnable, outcome)) {
      give_up("its altered copy does not work", outcome.message);
      return {};
    }
    add_context(outcome, diagnosis);
    return outcome;
  }
  return {};
}

// Altered code may round differently, say. Then it fails in the same way whatever it is put
// through.
bool RaceChecks::fails_undisturbed(const Runnable& altered, const Outcome& failure) {
  if (!session_.capabilities().delays_warps_in_code) return false;
  return std::ranges::all_of(std::array<std::uint8_t, 2>{0x00, 0xff}, [&](std::uint8_t byte) {
    const Outcome outcome = run(altered, {.rounds = {{.shared_byte = byte}}});
    return outcome.status == failure.status && outcome.message == failure.message;
  });
}

}  // namespace tuner
