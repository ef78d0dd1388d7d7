#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "storage/cache.hpp"
#include "tuner/cli/cache_actions.hpp"
#include "tuner/cli/cache_listing.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/support/error.hpp"

namespace tuner::cli {
namespace fs = std::filesystem;
namespace {

using storage::Cache;
using storage::TaskSummary;

void list(const Arguments& arguments) {
  CommandLine line("cache list [TEMPLATE...] [options]",
                   "Lists what is stored for each template, device and problem.");
  line.cache_option();
  if (!line.parse(arguments, 0, any_number)) return;
  const fs::path path = line.cache_path();
  const Cache cache(path, Cache::Access::read);
  std::vector<StoredVersion> named;
  for (const std::string& operand : line.operands())
    std::ranges::move(require_versions(cache, operand), std::back_inserter(named));
  std::vector<TaskSummary> tasks = cache.summaries();
  std::erase_if(tasks, [&](const TaskSummary& summary) {
    const auto has_it = [&](const StoredVersion& version) { return version.has(summary.task); };
    return !named.empty() && std::ranges::none_of(named, has_it);
  });
  if (line.json()) {
    return print_json({{"cache", path.string()},
                       {"bytes", size_on_disk(path)},
                       {"tasks", task_listing_json(tasks)}});
  }
  print(fmt::format("{}{} in {} ({})\n", task_listing(tasks), task_totals(tasks), path.string(),
                    file_size_text(size_on_disk(path))));
}

void merge(const Arguments& arguments) {
  CommandLine line(
      "cache merge FILE... [options]",
      "Takes dumps and other caches into the cache: all of them or, on an error, "
      "none.\nWhere two records describe the same thing, a failure is kept, or else the newer.");
  line.cache_option();
  if (!line.parse(arguments, 1, any_number)) return;
  const std::vector<fs::path> inputs(line.operands().begin(), line.operands().end());
  const fs::path path = line.cache_path();
  const storage::MergeCounts counts = Cache(path, Cache::Access::write).merge(inputs);
  Json document = {{"cache", path.string()}};
  std::string text =
      fmt::format("merged {} into {}\n", count_of(std::ssize(inputs), "file"), path.string());
  for (const auto& [kind, count] :
       {std::pair("measurements", counts.measurements), std::pair("verdicts", counts.verdicts)}) {
    document[kind] = {
        {"added", count.added}, {"replaced", count.replaced}, {"skipped", count.skipped}};
    text += fmt::format("  {}: {} added, {} replaced, {} known or outdated\n", kind, count.added,
                        count.replaced, count.skipped);
  }
  if (line.json()) return print_json(document);
  print(text);
}

struct Action {
  std::string_view name;
  void (*run)(const Arguments&);
  const char* summary;
};
constexpr auto actions = std::to_array<Action>({
    {"list", list, "Show what is stored"},
    {"dump", cache_dump, "Write the cache as JSON, to commit or to send"},
    {"merge", merge, "Take in dumps and other caches"},
    {"prune", cache_prune, "Remove results that are no longer needed"},
});

}  // namespace

std::vector<StoredVersion> require_versions(const Cache& cache, const std::string& operand) {
  std::vector<StoredVersion> versions = select_versions(cache, operand);
  if (!versions.empty()) return versions;
  throw NoResult(fmt::format("the cache holds no template {} '{}'",
                             names_file(operand) ? "from the file" : "named", operand),
                 "'tuner cache list' shows what it holds");
}

ExitCode cache_command(const Arguments& arguments) {
  const std::string_view name = arguments.empty() ? std::string_view() : arguments[0];
  if (const auto* action = std::ranges::find(actions, name, &Action::name);
      action != actions.end()) {
    action->run({arguments.begin() + 1, arguments.end()});
  } else if (name == "--help" || name == "-h") {
    print("Usage: tuner cache ACTION [options]\n\nActions, each with its own --help:\n");
    for (const Action& one : actions) print(fmt::format("  {:<7}{}\n", one.name, one.summary));
  } else {
    throw InputError(name.empty() || name.starts_with('-')
                         ? "'tuner cache' takes an action first"
                         : fmt::format("unknown action '{}'", name),
                     "usage: tuner cache list|dump|merge|prune [options]");
  }
  return ExitCode::done;
}

}  // namespace tuner::cli
