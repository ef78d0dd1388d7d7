#include "tuner/report/document/result_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <set>
#include "tuner/language/compile_hints.hpp"
#include "tuner/report/document/baseline_rows.hpp"
#include "tuner/report/document/check_rows.hpp"
#include "tuner/report/document/limit_rows.hpp"
#include "tuner/report/document/rule_text.hpp"
#include "tuner/report/explain/failures.hpp"
#include "tuner/report/explain/wording.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner::report {
namespace {

constexpr std::size_t most_failure_groups = 8;

std::string space_text(const search::Count& space) {
  if (space.exact && space.value < 0x1p63)
    return count_of(std::llround(space.value), "configuration");
  return fmt::format("an estimated {:.2g} configurations", space.value);
}

std::string extent_text(const Extent& extent) {
  if (extent[2] != 1) return fmt::format("dim3({}, {}, {})", extent[0], extent[1], extent[2]);
  return extent[1] != 1 ? fmt::format("dim3({}, {})", extent[0], extent[1])
                        : std::to_string(extent[0]);
}

std::string resources_text(const Resources& resources, const std::optional<Occupancy>& occupancy) {
  std::string text = count_of(resources.registers, "register");
  text += resources.spill_bytes != 0 ? ", " + bytes_text(resources.spill_bytes) + " spilled"
                                     : ", no spills";
  if (resources.shared_bytes != 0) text += ", " + bytes_text(resources.shared_bytes) + " shared";
  if (occupancy) {
    text += fmt::format(", {} per SM, {:.0f}% occupancy",
                        count_of(occupancy->blocks_per_sm, "block"), 100 * occupancy->fraction);
  }
  if (occupancy && occupancy->fraction < 1) text += " (limited by " + occupancy->limited_by + ")";
  return text;
}

std::string subject_row(const Template& kt, const Problem& problem, const DeviceInfo& device) {
  const std::string sizes = describe(kt, problem);
  return row("for", fmt::format("{}{} on {}", kt.name, sizes.empty() ? "" : " with " + sizes,
                                device.is_cpu()
                                    ? "the CPU (" + device.name + "); these are not a GPU's times"
                                    : device.name));
}

std::string launch_rows(const Instance& instance, const Interface& interface,
                        const DeviceInfo& device) {
  std::string rows;
  for (const auto& [kernel, geometry, compiled, occupancy, count] :
       launches_of(instance, interface, device)) {
    std::string text =
        fmt::format("{}<<<{}, {}", kernel, extent_text(geometry.grid), extent_text(geometry.block));
    if (geometry.shared_bytes != 0 || geometry.stream != 0)
      text += fmt::format(", {}", geometry.shared_bytes);
    text += geometry.stream != 0 ? fmt::format(", {}>>>", geometry.stream) : ">>>";
    if (count != 1) text += fmt::format(", {} times", with_commas(count));
    if (!device.is_cpu()) {
      text += ": " + resources_text({compiled.registers, compiled.spill_bytes,
                                     compiled.shared_bytes + geometry.shared_bytes},
                                    occupancy);
    }
    rows += row("launch", text);
  }
  return rows;
}

std::string against_default(const Verdict& verdict) {
  const Configuration& defaults = verdict.by_default.configuration;
  const auto by_default =
      std::ranges::find(verdict.finalists, defaults, &Measurement::configuration);
  if (verdict.configuration == defaults) return "which is the default";
  if (by_default == verdict.finalists.end()) return "and the default fails";
  if (std::ranges::count(ties_of(verdict), defaults) != 0) return "tied with the default";
  const char* objective = metric_of(verdict.objective);
  const double gain = (*by_default)[objective].value / verdict.finalists.front()[objective].value;
  if (verdict.objective == Objective::energy)
    return percent_text(1 - (1 / gain)) + " less energy than the default";
  if (gain < 1)
    return factor_text(gain) + " the default's speed";  // A rule's variant may be slower.
  return fmt::format("{:.{}f}x faster than the default", gain, gain < 1.01 ? 3 : 2);
}

std::string headline(const Template& kt, const Verdict& verdict) {
  std::string cost = duration_text(verdict.timing.value);
  if (verdict.objective == Objective::time) {
    cost += fmt::format(" ± {:.1f}%", 100 * verdict.timing.noise);
  } else if (verdict.objective == Objective::sustained) {
    const Metric& sustained = verdict.finalists.front()[metric::sustained];
    cost = fmt::format("{} ± {:.1f}% sustained", duration_text(sustained.value),
                       100 * sustained.noise);
  } else {
    const Metric& energy = verdict.finalists.front()[metric::energy];
    cost = fmt::format("{} ± {:.1f}% in {}", quantity_text(energy.value, "J"), 100 * energy.noise,
                       cost);
  }
  return fmt::format("best: {}, {}, {}", params_text(kt, verdict.configuration), cost,
                     against_default(verdict)) +
         "\n";
}

std::string timing_row(const Verdict& verdict) {
  const std::string_view l2 = verdict.l2_method == "warm"    ? "warm L2"
                              : verdict.l2_method == "flush" ? "cold L2 (flushed)"
                                                             : "cold L2 (rotating buffers)";
  std::string text = fmt::format("median of {} batches, {}", verdict.timing.samples, l2);
  if (verdict.timed_on_signed) text += ", signed data";
  const std::size_t ties = ties_of(verdict).size();
  if (ties != 0) text += "; tied with " + count_of(ties, "other finalist");
  return row("timing", text);
}

std::string verdict_text(const Template& kt, const DeviceInfo& device, const Verdict& verdict,
                         const Problem& tuned, const Problem& asked) {
  const Evidence evidence = evidence_of(kt, tuned, verdict, device);
  const Diagnosis diagnosis = diagnose(evidence);
  std::string text = headline(kt, verdict) + subject_row(kt, asked, device);
  if (tuned != asked)
    text += row("tuned at", describe(kt, tuned) + ", where the time and speed were measured");
  text += rule_row(kt, verdict) + baseline_rows(verdict) + limit_rows(evidence, diagnosis) +
          counter_rows(evidence, verdict);
  text += advice_rows(kt, diagnosis, verdict.effects) + energy_rows(kt, verdict) +
          effect_rows(kt, device, verdict.effects);
  text += launch_rows({kt, asked, verdict.configuration}, verdict.interface, device);
  text += timing_row(verdict) + verified_rows(kt, verdict, asked);
  for (const std::string& warning : verdict.warnings) text += row("warning", warning);
  return text;
}

std::string failure_rows(const Template& kt, std::span<const Evaluation> evaluations) {
  const std::vector<FailureGroup> groups = group_failures(evaluations);
  std::string rows;
  for (const auto& [example, count] :
       std::span(groups).first(std::min(groups.size(), most_failure_groups))) {
    const auto& [status, message, blames_machine, limit_s] = example->outcome;
    std::string text = fmt::format(
        "{} {}{} {}:\n{}", with_commas(count), name_of(status), count == 1 ? "," : ", such as",
        params_text(kt, example->configuration), message.substr(0, message.find('\n')));
    if (const std::string hint = hint_for(kt, message);
        status == Status::compile_error && !hint.empty())
      text += "\nhint: " + hint;
    if (blames_machine) text += "\n(this may be the machine's doing, so the next run tries again)";
    rows += row("failed", text);
  }
  if (groups.size() > most_failure_groups) {
    rows += row("failed", fmt::format("for {} more; --json lists every variant",
                                      count_of(groups.size() - most_failure_groups, "reason")));
  }
  return rows;
}

std::string work_text(const TuningResult& result) {
  const Profile& profile = result.profile;
  return fmt::format("{} measured, {} from the cache, in {}", with_commas(result.measured),
                     with_commas(result.reused),
                     duration_text(1e6 * (profile.starting + profile.preparing + profile.searching +
                                          profile.final)));
}

std::string search_row(const TuningResult& result) {
  if (result.space.value == 0) return {};  // It was read from the cache, and not searched.
  const std::size_t tried = result.evaluations.size();
  const std::string all = tried == 1 ? "the only configuration" : "all " + space_text(result.space);
  std::string text =
      tried >= result.space.value && result.space.exact
          ? all
          : fmt::format("{} of {} ({:.3g}%)", with_commas(tried), space_text(result.space),
                        100.0 * tried / result.space.value);
  if (result.space.exact && tried > result.space.value) text += " and the default";
  return row("tried", text + ": " + work_text(result));
}

std::string sharing_row(const TuningResult& result) {
  const std::vector<Contribution>& devices = result.contributions;
  if (devices.size() < 2 || result.measured == 0) return {};
  const auto [least, most] = std::ranges::minmax(devices, {}, &Contribution::measured);
  std::string text =
      fmt::format("between {} devices, which measured {} to {} each", with_commas(devices.size()),
                  with_commas(least.measured), with_commas(most.measured));
  const auto lead = std::ranges::find(devices, true, &Contribution::held_final);
  if (lead != devices.end()) {
    text += "; final on " + (lead->device == "cpu" ? "the CPU" : "GPU " + lead->device);
    if (lead->rank) text += fmt::format(" of rank {}", *lead->rank);
  }
  return row("shared", text);
}

std::string finalist_rows(const Template& kt, const TuningResult& result) {
  std::string rows;
  if (result.verdict) {
    for (const Measurement& finalist : result.verdict->finalists) {
      const Metric& timing = finalist[metric::time];
      rows +=
          row("finalist", fmt::format("{:10.2f} us ± {:.1f}%  {}", timing.value, 100 * timing.noise,
                                      params_text(kt, finalist.configuration)));
    }
  }
  return rows;
}

std::string profile_row(const Profile& profile) {
  return row(
      "time",
      fmt::format(
          "{:.3f} s starting, {:.3f} s preparing, {:.3f} s searching, {:.3f} s in "
          "the final\n"
          "side by side: {:.3f} s compiling (over all processes), {:.3f} s checking, "
          "{:.3f} s timing,\n"
          "{:.3f} s choosing, {:.3f} s storing\n{} for {}, {} not measured twice, {}",
          profile.starting, profile.preparing, profile.searching, profile.final, profile.compiling,
          profile.checking, profile.timing, profile.choosing, profile.storing,
          count_of(profile.compiles, "compile"), count_of(profile.variants_compiled, "variant"),
          count_of(profile.duplicates, "duplicate"), count_of(profile.restarts, "worker restart")));
}

}  // namespace

std::string rule_run_text(const Template& kt, std::span<const TuningResult> variants,
                          bool verbose) {
  const TuningResult& first = variants.front();
  std::string text = rule_text(kt, first.device, rule_of(first.problem, *first.verdict));
  std::set<std::string> warnings;
  for (const TuningResult& each : variants) {
    for (const std::string& warning : each.verdict->warnings) {
      if (warnings.insert(warning).second)
        text += row("warning",
                    fmt::format("of variant {}, {}", each.verdict->place_in_rule + 1, warning));
    }
  }
  text += row("tried", work_text(first)) + sharing_row(first);
  return verbose ? text + profile_row(first.profile) : text;
}

std::string run_text(const Template& kt, const TuningResult& result, bool verbose) {
  if (result.verdict && result.verdict->rule) {
    return verdict_text(kt, result.device, *result.verdict, result.problem, result.problem) + "\n" +
           rule_text(kt, result.device, rule_of(result.problem, *result.verdict));
  }
  std::string text =
      result.verdict
          ? verdict_text(kt, result.device, *result.verdict, result.problem, result.problem)
          : no_verdict_text(result) + subject_row(kt, result.problem, result.device);
  text += search_row(result) + sharing_row(result) + failure_rows(kt, result.evaluations);
  return verbose ? text + finalist_rows(kt, result) + profile_row(result.profile) : text;
}

std::string check_text(const Template& kt, const CheckResult& result) {
  const std::string sizes = describe(kt, result.problem);
  const bool used_nvcc = std::ranges::any_of(result.variants, &CheckedVariant::is_from_nvcc);
  std::string text = fmt::format("{}{}: {}, checked for {} with {}\n", kt.name,
                                 sizes.empty() ? "" : " with " + sizes, space_text(result.space),
                                 result.arch, used_nvcc ? "nvcc" : "NVRTC");
  std::set<std::string> hints = {""};
  for (const auto& [configuration, outcome, resources, occupancy, is_from_nvcc] : result.variants) {
    const std::string found =
        outcome.ok() ? resources_text(*resources, occupancy)
                     : fmt::format("{}\n{}", name_of(outcome.status),
                                   outcome.message.substr(0, outcome.message.find('\n')));
    text += row(&configuration == &result.variants.front().configuration ? "default" : "",
                params_text(kt, configuration) + ": " + found);
    if (outcome.status != Status::compile_error) continue;
    const std::string hint = hint_for(kt, outcome.message);
    if (hints.insert(hint).second) text += row("", "hint: " + hint);
  }
  return text;
}

std::string query_text(const Template& kt, const DeviceInfo& device, const Answer& answer) {
  if (answer.stored != nullptr) {
    const StoredVerdict& entry = *answer.stored;
    std::string text = verdict_text(kt, device, entry.verdict, entry.problem, answer.problem);
    if (!has_given_arrays(entry.task)) return text;
    return text + row("data",
                      "a program's own arrays, which at the tuned size came before INIT and the "
                      "checks above");
  }
  const Configuration& configuration = answer.configuration;
  return "default: " + params_text(kt, configuration) +
         ", since no stored verdict applies at this size" + "\n" +
         subject_row(kt, answer.problem, device) + row("why", answer.miss) +
         launch_rows({kt, answer.problem, configuration}, answer.interface, device);
}

std::string devices_text(std::span<const DeviceInfo> devices) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    if (device.is_cpu()) {
      text += fmt::format("cpu  {}: {}, {}\n", device.name, count_of(device.sm_count, "core"),
                          bytes_text(device.memory_bytes));
      continue;
    }
    text += fmt::format("{:<5}{}: sm_{}, {} SMs, {}", &device - devices.data(), device.name,
                        device.arch, device.sm_count, bytes_text(device.memory_bytes));
    if (const auto peak = peak_gb_per_s(device)) text += " at " + rate_text(*peak) + " GB/s";
    text += fmt::format(", {} of L2\n", bytes_text(device.l2_bytes));
  }
  return text;
}

}  // namespace tuner::report
