#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <map>
#include <nlohmann/json.hpp>

#include "tuner/cli/cache_actions.hpp"
#include "tuner/cli/cache_listing.hpp"
#include "tuner/support/error.hpp"

namespace tuner::cli {
namespace fs = std::filesystem;
namespace {

using storage::Cache;
using storage::TaskSummary;

double parse_age_seconds(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  constexpr std::array<std::pair<std::string_view, double>, 5> units = {
      {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}}};
  for (const auto& [unit, seconds] : units) {
    if (error == std::errc() && number >= 0 && unit == std::string_view(end, text.end())) {
      return number * seconds;
    }
  }
  throw InputError(fmt::format("--older-than takes an age, not '{}'", text),
                   "write it like 90m, 12h, 30d or 8w");
}

struct PruneFilter {
  Arguments templates;
  Arguments gpus;
  double stored_by = std::numeric_limits<double>::infinity();
  bool latest_too = false;
};

std::vector<StoredVersion> versions_to_prune(const Cache& cache, const PruneFilter& filter) {
  std::vector<StoredVersion> versions;
  if (filter.templates.empty()) versions = stored_versions(cache);
  for (const std::string& operand : filter.templates) {
    for (StoredVersion& version : select_versions(cache, operand)) {
      const auto is_unnamed = [&](const std::string& path) {
        return std::ranges::none_of(filter.templates, [&](const std::string& named) {
          std::error_code missing;
          return named == version.name || fs::equivalent(path, named, missing);
        });
      };
      const auto other = std::ranges::find_if(version.on_disk, is_unnamed);
      if (other == version.on_disk.end() || *other == version.path) {
        versions.push_back(std::move(version));
      } else if (filter.latest_too) {
        print_notice(fmt::format("version {:.8} stays, since {} is the same; name that file too",
                                 version.key, *other));
      }
    }
  }
  if (!filter.latest_too)
    std::erase_if(versions, [](const StoredVersion& version) { return !version.on_disk.empty(); });
  return versions;
}

std::vector<TaskSummary> tasks_to_prune(const Cache& cache, const PruneFilter& filter) {
  const std::vector<StoredVersion> versions = versions_to_prune(cache, filter);
  std::vector<TaskSummary> tasks = cache.summaries();
  // The key of the last version with a verdict, for each file and device.
  std::map<std::array<std::string, 3>, std::string> last_decided;
  const auto place_of = [](const TaskSummary& summary) {
    return std::array{summary.task.template_name, summary.path, summary.task.device_key};
  };
  for (const TaskSummary& summary : tasks) {
    if (summary.verdict) last_decided.try_emplace(place_of(summary), summary.task.source_key);
  }
  std::erase_if(tasks, [&](const TaskSummary& summary) {
    const auto has_it = [&](const StoredVersion& version) { return version.has(summary.task); };
    const bool is_spent =
        summary.superseded && last_decided[place_of(summary)] != summary.task.source_key;
    return !(filter.latest_too || is_spent) || std::ranges::none_of(versions, has_it) ||
           (!filter.gpus.empty() && std::ranges::count(filter.gpus, summary.device_name) == 0) ||
           static_cast<double>(summary.updated_at) > filter.stored_by;
  });
  return tasks;
}

std::vector<TaskSummary> remove_and_compact(const fs::path& path,
                                            const std::vector<TaskSummary>& chosen) {
  Cache cache(path, Cache::Access::write);
  // One that a run has added to meanwhile is in use.
  std::vector<TaskSummary> removed = cache.remove_tasks([&](const TaskSummary& now) {
    const auto before = std::ranges::find(chosen, now.task, &TaskSummary::task);
    return before != chosen.end() && before->updated_at == now.updated_at;
  });
  try {
    cache.compact();
  } catch (const storage::CacheError& error) {
    print_notice(fmt::format("the space will be reused, but was not given back: {}", error.what()));
  }
  return removed;
}

}  // namespace

void cache_prune(const Arguments& arguments) {
  CommandLine line("cache prune [options]",
                   "Removes the results of superseded versions of templates: those whose file "
                   "has since been\nedited and tuned again. The version on disk stays, and so does "
                   "the last with a verdict.\nEach filter narrows what is removed.");
  PruneFilter filter;
  std::string age;
  bool dry_run = false;
  line.flag("all", filter.latest_too, "remove those too, and the latest versions");
  line.option("template", "NAME", filter.templates,
              "only of this file, or of all templates of this name (repeatable)");
  line.option("gpu", "NAME", filter.gpus, "only of this device, named as in the list (repeatable)");
  line.option("older-than", "AGE", age, "only if nothing was added for this long: 12h, 30d, 8w");
  line.flag("dry-run", dry_run, "say what would be removed, and remove nothing");
  line.cache_option();
  if (!line.parse(arguments, 0, 0)) return;
  if (!age.empty())
    filter.stored_by = static_cast<double>(std::time(nullptr)) - parse_age_seconds(age);

  const fs::path path = line.cache_path();
  std::vector<TaskSummary> tasks = tasks_to_prune(Cache(path, Cache::Access::read), filter);
  const std::uintmax_t before = size_on_disk(path);
  if (!dry_run && !tasks.empty()) tasks = remove_and_compact(path, tasks);
  const std::uintmax_t freed = before - std::min(before, size_on_disk(path));

  if (line.json()) {
    print_json({{"cache", path.string()},
                {"dry_run", dry_run},
                {"freed_bytes", freed},
                {"removed", task_listing_json(tasks)}});
  } else if (tasks.empty()) {
    print(filter.latest_too
              ? "nothing to remove\n"
              : "nothing to remove: without --all, only superseded versions go, and neither "
                "the one on disk nor the last with a verdict\n");
  } else if (dry_run) {
    print(fmt::format("{}would remove {}\n", task_listing(tasks), task_totals(tasks)));
  } else {
    print(fmt::format("{}removed {}, and freed {}\n", task_listing(tasks), task_totals(tasks),
                      file_size_text(freed)));
  }
}

}  // namespace tuner::cli
