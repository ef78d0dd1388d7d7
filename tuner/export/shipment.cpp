#include "tuner/export/shipment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/export/candidates.hpp"
#include "tuner/session/coverage.hpp"
#include "tuner/session/doubts.hpp"
#include "tuner/session/lookup.hpp"
#include "tuner/session/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Entry = Verdicts::Entry;

// The sizes given; without any, all that were tuned with the `fixed` values given.
std::vector<Problem> selected_problems(const Verdicts& verdicts, const Overrides& overrides) {
  if (!overrides.sizes.empty()) return verdicts.problems(overrides);
  std::vector<Problem> tuned;
  for (const Entry* entry : verdicts.larger_first()) tuned.push_back(entry->problem);
  if (overrides.fixed.empty()) return tuned;
  const std::vector<Problem> asked = verdicts.problems(overrides);
  const auto lacks_fixed = [](const std::vector<Problem>& list, const Problem& problem) {
    return std::ranges::find(list, problem.fixed, &Problem::fixed) == list.end();
  };
  std::vector<Problem> selected;
  std::ranges::copy_if(tuned, std::back_inserter(selected),
                       [&](const Problem& problem) { return !lacks_fixed(asked, problem); });
  // These have no answer, which is reported as for any other.
  std::ranges::copy_if(asked, std::back_inserter(selected),
                       [&](const Problem& problem) { return lacks_fixed(tuned, problem); });
  return selected;
}

void warn_of_defaults(const Template& kt, const Shipment::Device& device, const Warn& warn) {
  const auto first = std::ranges::find(device.answers, true, &Shipment::Answer::is_default);
  if (first == device.answers.end()) return;
  const auto others = std::ranges::count(device.answers, true, &Shipment::Answer::is_default) - 1;
  warn(fmt::format("{} gets the default configuration at {}{}: {}", device.info.name,
                   describe(kt, first->problem),
                   others == 0 ? "" : " and " + count_of(others, "other problem"), first->miss));
}

Shipment::Device read_device(const storage::Cache& cache, const Shipment& shipment,
                             const storage::Device& record, const Selection& selection,
                             const Warn& warn) {
  const Verdicts verdicts(cache, shipment.kt, shipment.source_key, record, selection.cold_l2,
                          Verdicts::Reading::code_too, selection.objective);
  std::vector<std::pair<Problem, Verdicts::Choice>> choices;
  std::set<const Entry*> wanted;
  std::vector<NoResult> misses;
  for (const Problem& problem : selected_problems(verdicts, selection.problems)) {
    try {
      wanted.insert(&choices.emplace_back(problem, verdicts.choose(problem)).second.entry);
    } catch (const NoResult& miss) {
      misses.push_back(miss);
    }
  }
  if (wanted.empty()) throw NoResult(misses.front());
  if (!misses.empty()) {
    warn(fmt::format("the export leaves out {} of those asked for: {}",
                     count_of(std::ssize(misses), "problem"), misses.front().message()));
  }
  std::vector<const Entry*> entries = verdicts.larger_first();
  std::erase_if(entries, [&](const Entry* entry) { return !wanted.contains(entry); });
  Shipment::Device device{record.key, verdicts.device()};
  for (const Entry* entry : entries)
    device.tunings.push_back({entry->problem, entry->verdict, entry->code});
  for (const auto& [problem, choice] : choices) {
    const std::size_t tuning = std::ranges::find(entries, &choice.entry) - entries.begin();
    device.answers.push_back({problem, tuning, choice.is_default, choice.miss.text});
  }
  warn_of_defaults(shipment.kt, device, warn);
  return device;
}

// What `tuner query` says against the verdicts, each thing once.
void warn_of_verdicts(const Shipment& shipment, const Warn& warn) {
  std::set<std::string> warnings;
  for (const Shipment::Device& device : shipment.devices) {
    for (const Shipment::Tuning& tuning : device.tunings) {
      if (tuning.verdict.checks < current_checks)
        warnings.insert(earlier_checks_notice(shipment.kt));
      for (const std::string& warning : tuning.verdict.warnings)
        warnings.insert(fmt::format("on {}, {}", device.info.name, warning));
    }
  }
  for (const std::string& warning : warnings) warn(warning);
}

// Whether a header would run the candidate at some size where the fault stands.
bool is_exposed(const Candidate& candidate, const KnownFault& fault) {
  if (!fault.spares(candidate.tuning.problem)) return true;
  if (!candidate.any_size() || candidate.kt.sizes.empty()) return false;
  const std::optional<SizeRange>& served = candidate.range();
  const auto is_spared = [&](const SizeRange::Sizes& sizes) {
    return fault.range && fault.range->contains(sizes);
  };
  return !served || !is_spared(served->least) || !std::ranges::all_of(served->most, is_spared);
}

std::vector<storage::Device> stored_devices(const storage::Cache& cache, const Template& kt) {
  std::vector<storage::Device> devices = devices_with(cache, kt.name);
  std::ranges::sort(devices, {}, &storage::Device::key);
  if (devices.empty())
    throw NoResult(fmt::format("nothing is stored for {}", kt.name), "tune it with `tuner run`");
  return devices;
}

// A header would otherwise take the GPU for an untuned one, and run the default there.
void bar_if_default_is_wrong(const storage::Cache& cache, const storage::Device& gpu,
                             const Family& family, Shipment& shipment, const Warn& warn) {
  const auto is_own = [&](const Roster& roster) { return roster.device.key == gpu.key; };
  if (std::ranges::any_of(family.rosters, is_own)) return;
  const Template& kt = shipment.kt;
  for (const KnownFault& fault :
       known_faults(cache, kt, shipment.source_key, gpu.key, family.fixed)) {
    const auto would_run = [&](const Candidate& candidate) {
      return candidate.any_device && candidate.configuration() == fault.configuration &&
             is_exposed(candidate, fault) &&
             is_allowed(kt, candidate.scope(), fault.problem, fault.configuration);
    };
    const auto offers_it = [&](const Roster& roster) {
      return std::ranges::any_of(roster.candidates, would_run);
    };
    if (std::ranges::none_of(family.rosters, offers_it)) continue;
    shipment.barred.push_back({gpu.key, device_from(gpu), family.fixed});
    const std::string problem = describe(kt, fault.problem);
    return warn(fmt::format("{} gets no code: there{}{}, the default {}", gpu.name,
                            problem.empty() ? "" : " at ", problem, fault.text));
  }
}

}  // namespace

Shipment gather(const storage::Cache& cache, const Template& kt, const std::string& source_key,
                const Selection& selection, const Warn& warn) {
  Shipment shipment{kt, source_key};
  std::vector<storage::Device> records =
      selection.device ? std::vector{*selection.device} : stored_devices(cache, kt);
  // Even a GPU's outdated results keep the CPU's out: a build must not lose its tuning unnoticed.
  const auto is_cpu = [](const storage::Device& record) { return device_from(record).is_cpu(); };
  if (!std::ranges::all_of(records, is_cpu)) std::erase_if(records, is_cpu);
  std::vector<NoResult> misses;
  for (const storage::Device& record : records) {
    try {
      shipment.devices.push_back(read_device(cache, shipment, record, selection, warn));
    } catch (const NoResult& miss) {
      misses.push_back(miss);
    }
  }
  if (shipment.devices.empty()) throw NoResult(misses.front());
  for (const NoResult& miss : misses) warn("a device is left out: " + miss.message());
  warn_of_verdicts(shipment, warn);
  const std::vector<storage::Device> stored = stored_devices(cache, kt);
  for (const Family& family : families_of(shipment)) {
    for (const storage::Device& record : stored) {
      if (!is_cpu(record)) bar_if_default_is_wrong(cache, record, family, shipment, warn);
    }
  }
  return shipment;
}

std::string describe(const Template& kt, const Shipment::Device& device,
                     const Shipment::Tuning& tuning) {
  const std::string problem = describe(kt, tuning.problem);
  const std::string params = describe(kt, tuning.verdict.configuration);
  const std::optional<SizeRange>& range = tuning.verdict.range;
  const bool has_range = range && tuning.verdict.right_at_other_sizes && !kt.sizes.empty();
  return fmt::format("{}{}on {}{}: {}{}{} ({}){}", problem, problem.empty() ? "" : " ",
                     device.info.is_cpu() ? "the CPU " : "", device.key, params,
                     params.empty() ? "" : ", ", duration_text(tuning.verdict.timing.time_us),
                     tuning.verdict.toolchain,
                     has_range ? ", checked " + checked_sizes_text(kt, *range) : "");
}

}  // namespace tuner
