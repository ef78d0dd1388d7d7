#include "tuner/export/shipment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/export/candidates.hpp"
#include "tuner/session/doubts.hpp"
#include "tuner/session/lookup.hpp"
#include "tuner/session/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

using Entry = Verdicts::Entry;

// Those that answer for the sizes given; without any, all that have the `fixed` values given.
std::vector<const Entry*> selected_entries(const Verdicts& verdicts, const Overrides& overrides,
                                           const Warn& warn) {
  std::vector<const Entry*> entries = verdicts.larger_first();
  if (overrides.sizes.empty() && overrides.fixed.empty()) return entries;
  std::set<const Entry*> wanted;
  std::vector<NoResult> misses;
  for (const Problem& problem : verdicts.problems(overrides)) {
    std::vector<const Entry*> serving;
    std::ranges::copy_if(entries, std::back_inserter(serving), [&](const Entry* entry) {
      return overrides.sizes.empty() && entry->problem.fixed == problem.fixed;
    });
    try {
      if (serving.empty()) serving.push_back(&verdicts.choose(problem).entry);
    } catch (const NoResult& miss) {
      misses.push_back(miss);
    }
    wanted.insert(serving.begin(), serving.end());
  }
  if (wanted.empty()) throw NoResult(misses.front());
  if (!misses.empty()) {
    warn(fmt::format("the export leaves out {} of those asked for: {}",
                     count_of(std::ssize(misses), "problem"), misses.front().message()));
  }
  std::erase_if(entries, [&](const Entry* entry) { return !wanted.contains(entry); });
  return entries;
}

Shipment::Device read_device(const storage::Cache& cache, const Shipment& shipment,
                             const storage::Device& record, const Selection& selection,
                             const Warn& warn) {
  const Verdicts verdicts(cache, shipment.kt, shipment.source_key, record, selection.cold_l2,
                          Verdicts::Reading::code_too, selection.objective);
  Shipment::Device device{record.key, verdicts.device()};
  for (const Entry* entry : selected_entries(verdicts, selection.problems, warn))
    device.tunings.push_back({entry->problem, entry->verdict, entry->code});
  return device;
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
             is_allowed(kt, candidate.scope(), fault.problem, fault.configuration);
    };
    const auto offers_it = [&](const Roster& roster) {
      return std::ranges::any_of(roster.candidates, would_run);
    };
    if (fault.only_elsewhere || std::ranges::none_of(family.rosters, offers_it)) continue;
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
  return fmt::format("{}{}on {}{}: {}{}{} ({})", problem, problem.empty() ? "" : " ",
                     device.info.is_cpu() ? "the CPU " : "", device.key, params,
                     params.empty() ? "" : ", ", duration_text(tuning.verdict.timing.time_us),
                     tuning.verdict.toolchain);
}

}  // namespace tuner
