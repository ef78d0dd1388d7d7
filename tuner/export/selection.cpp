#include "tuner/export/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include <map>
#include "tuner/results/coverage.hpp"
#include "tuner/results/later_failures.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// The sizes given; without any, all that were tuned with the `fixed` values given.
std::vector<Problem> selected_problems(const KernelTable& table, const Overrides& overrides) {
  if (!overrides.sizes.empty() || !overrides.data.empty()) return table.problems(overrides);
  std::vector<Problem> tuned;
  for (const KernelTable::Row& row : table.verdict_rows()) tuned.push_back(row.stored->problem);
  if (overrides.fixed.empty()) return tuned;
  const std::vector<Problem> asked = table.problems(overrides);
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

void warn_of_defaults(const Export::Device& device, const Warn& warn) {
  const auto is_default = [](const KernelTable::Choice& answer) { return answer.row.is_default; };
  const auto first = std::ranges::find_if(device.answers, is_default);
  if (first == device.answers.end()) return;
  const auto others = std::ranges::count_if(device.answers, is_default) - 1;
  warn(fmt::format("{} gets the default configuration at {}{}: {}", device.table.device().name,
                   describe(device.table.kt(), first->problem),
                   others == 0 ? "" : " and " + count_of(others, "other problem"),
                   first->miss.text));
}

Export::Device select_from(KernelTable table, const Overrides& problems, const Warn& warn) {
  Export::Device device{std::move(table)};
  std::set<const StoredVerdict*> wanted;
  std::vector<NoResult> misses;
  for (const Problem& problem : selected_problems(device.table, problems)) {
    try {
      wanted.insert(device.answers.emplace_back(device.table.choose(problem)).row.stored.get());
    } catch (const NoResult& miss) {
      misses.push_back(miss);
    }
  }
  // No one shape shows the need for every variant of a rule.
  const bool takes_rules = problems.sizes.empty() || has_ranges(device.table.kt(), problems);
  for (const KernelTable::Row& row : device.table.verdict_rows()) {
    const auto has_its_fixed = [&](const KernelTable::Choice& answer) {
      return answer.problem.fixed == row.stored->problem.fixed;
    };
    if (takes_rules && row.stored->verdict.rule &&
        std::ranges::any_of(device.answers, has_its_fixed))
      wanted.insert(row.stored.get());
  }
  if (wanted.empty()) throw NoResult(misses.front());
  if (!misses.empty()) {
    warn(fmt::format("the export leaves out {} of those asked for: {}",
                     count_of(std::ssize(misses), "problem"), misses.front().message()));
  }
  for (const KernelTable::Row& row : device.table.verdict_rows()) {
    if (wanted.contains(row.stored.get())) device.verdicts.push_back(*row.stored);
  }
  warn_of_defaults(device, warn);
  return device;
}

// What `tuner query` says against the verdicts, each thing once.
void warn_of_verdicts(const Export& exported, const Warn& warn) {
  std::set<std::string> warnings;
  for (const Export::Device& device : exported.devices) {
    for (const StoredVerdict& stored : device.verdicts) {
      if (stored.verdict.checks < current_checks)
        warnings.insert(earlier_checks_notice(exported.kt));
      for (const std::string& warning : stored.verdict.warnings)
        warnings.insert(fmt::format("on {}, {}", device.table.device().name, warning));
    }
  }
  for (const std::string& warning : warnings) warn(warning);
}

// Whether a header would run the row at some size where the fault stands.
bool is_exposed(const KernelTable& table, const KernelTable::Row& row, const KnownFault& fault) {
  if (row.configuration() != fault.configuration ||
      !is_allowed(table.kt(), row.stored->scope(table.device()), fault.problem,
                  fault.configuration))
    return false;
  if (!fault.spares(row.stored->problem)) return true;
  if (!row.any_size || row.sizes.empty()) return false;
  const std::optional<SizeRange>& served = row.checked_range();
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
                             const Specialization& part, Export& exported, const Warn& warn) {
  const auto is_own = [&](const KernelTable& table) { return table.record().key == gpu.key; };
  if (std::ranges::any_of(part.tables, is_own)) return;
  for (const KnownFault& fault :
       known_faults(cache, exported.kt, exported.source_key, gpu.key, part.fixed)) {
    const auto offers_it = [&](const KernelTable& table) {
      return table.is_portable() && std::ranges::any_of(table.rows(), [&](const auto& row) {
               return is_exposed(table, row, fault);
             });
    };
    if (std::ranges::none_of(part.tables, offers_it)) continue;
    exported.barred.push_back({gpu.key, device_from(gpu), part.fixed});
    const std::string problem = describe(exported.kt, fault.problem);
    return warn(fmt::format("{} gets no code: there{}{}, the default {}", gpu.name,
                            problem.empty() ? "" : " at ", problem, fault.text));
  }
}

Specialization specialization_of(const Export& exported, const std::vector<Literal>& fixed) {
  Specialization part{fixed};
  std::ranges::copy_if(exported.barred, std::back_inserter(part.barred),
                       [&](const Export::Barred& gpu) { return gpu.fixed == fixed; });
  std::map<std::int64_t, KernelTable, std::greater<>> portable;  // One for each architecture.
  for (const Export::Device& device : exported.devices) {
    std::vector<StoredVerdict> own;
    std::ranges::copy_if(device.verdicts, std::back_inserter(own),
                         [&](const StoredVerdict& each) { return each.problem.fixed == fixed; });
    if (own.empty()) continue;
    part.tables.emplace_back(exported.kt, device.table.record(), own);
    KernelTable defaults(exported.kt, device.table.record(), std::move(own), true);
    if (!defaults.rows().empty())
      portable.try_emplace(device.table.device().arch, std::move(defaults));
  }
  for (auto& [arch, table] : portable) part.tables.push_back(std::move(table));
  return part;
}

}  // namespace

std::vector<Specialization> specializations_of(const Export& exported) {
  std::vector<Specialization> parts;
  for (const Export::Device& device : exported.devices) {
    for (const StoredVerdict& stored : device.verdicts) {
      if (std::ranges::count(parts, stored.problem.fixed, &Specialization::fixed) == 0)
        parts.push_back(specialization_of(exported, stored.problem.fixed));
    }
  }
  return parts;
}

Export select_export(const storage::Cache& cache, const Template& kt, const std::string& source_key,
                     const Selection& selection, const Warn& warn) {
  Export exported{kt, source_key};
  std::vector<storage::Device> records =
      selection.device ? std::vector{*selection.device} : stored_devices(cache, kt);
  // Even a GPU's outdated results keep the CPU's out: a build must not lose its tuning unnoticed.
  const auto is_cpu = [](const storage::Device& record) { return device_from(record).is_cpu(); };
  if (!std::ranges::all_of(records, is_cpu)) std::erase_if(records, is_cpu);
  std::vector<NoResult> misses;
  for (const storage::Device& record : records) {
    try {
      exported.devices.push_back(
          select_from({cache, kt, source_key, record, selection.filter}, selection.problems, warn));
    } catch (const NoResult& miss) {
      misses.push_back(miss);
    }
  }
  if (exported.devices.empty()) throw NoResult(misses.front());
  for (const NoResult& miss : misses) warn("a device is left out: " + miss.message());
  warn_of_verdicts(exported, warn);
  const std::vector<storage::Device> stored = stored_devices(cache, kt);
  for (const Specialization& part : specializations_of(exported)) {
    for (const storage::Device& record : stored) {
      if (!is_cpu(record)) bar_if_default_is_wrong(cache, record, part, exported, warn);
    }
  }
  return exported;
}

std::string describe(const KernelTable& table, const StoredVerdict& stored) {
  const Template& kt = table.kt();
  const std::string problem = describe(kt, stored.problem);
  const std::string params = describe(kt, stored.verdict.configuration);
  const std::optional<SizeRange>& range = stored.verdict.range;
  const bool has_range = range && stored.verdict.right_at_other_sizes && !kt.sizes.empty();
  std::vector<std::string> regions;
  if (const std::shared_ptr<const Rule>& rule = stored.verdict.rule) {
    for (const Region& region : stored.verdict.rule_variant().regions)
      regions.push_back(region_text(kt, region, rule->bounds));
    regions.front().insert(0, ", and chosen in " + bounds_text(kt, rule->bounds) + " for ");
  }
  return fmt::format("{}{}on {}{}: {}{}{} ({}){}{}", problem, problem.empty() ? "" : " ",
                     table.device().is_cpu() ? "the CPU " : "", table.record().key, params,
                     params.empty() ? "" : ", ", duration_text(stored.verdict.timing.value),
                     stored.verdict.toolchain,
                     has_range ? ", checked " + checked_sizes_text(kt, *range) : "",
                     join(regions, " or "));
}

}  // namespace tuner
