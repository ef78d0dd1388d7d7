#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "storage/losses.hpp"
#include "tuner/cli/cache_actions.hpp"
#include "tuner/cli/cache_listing.hpp"
#include "tuner/cli/output_file.hpp"
#include "tuner/cli/template_options.hpp"
#include "tuner/results/sharing/portable_dump.hpp"
#include "tuner/results/sharing/project.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cli {
namespace fs = std::filesystem;
namespace {

using storage::Cache;

// Of several copies of a version, the one in this project names it.
void prefer_copies_in(const fs::path& project, std::vector<StoredVersion>& versions) {
  const auto is_local = [&](const std::string& path) { return is_inside(path, project); };
  for (StoredVersion& version : versions) {
    const auto copy = std::ranges::find_if(version.on_disk, is_local);
    if (!is_local(version.path) && copy != version.on_disk.end()) version.path = *copy;
  }
}

// Bundled templates, and others that have no folder, belong to any project.
bool is_foreign_to(const fs::path& project, const StoredVersion& version) {
  return version.path.starts_with('/') && !is_inside(version.path, project);
}

// Returns whether some were left out.
bool keep_own_project(const fs::path& project, std::vector<StoredVersion>& versions,
                      std::string_view subject, std::string_view hint) {
  const auto is_foreign = std::bind_front(is_foreign_to, project);
  std::set<std::string> foreign;
  std::set<fs::path> projects;
  for (const StoredVersion& version : versions) {
    if (!is_foreign(version)) continue;
    foreign.insert(version.path);
    projects.insert(project_of(fs::path(version.path).parent_path()));
  }
  const bool has_own = !std::ranges::all_of(versions, is_foreign);
  if (foreign.empty() || (!has_own && projects.size() == 1)) return false;
  if (!has_own) {
    throw InputError(fmt::format("{} of {} projects, and none of this one, {}", subject,
                                 projects.size(), project.string()),
                     hint);
  }
  print_notice(fmt::format("left out {} from outside {}; {}",
                           cli::count_of(std::ssize(foreign), "template"), project.string(), hint));
  std::erase_if(versions, is_foreign);
  return true;
}

void choose_versions(const Cache& cache, const CommandLine& line, bool all, DumpRequest& request) {
  const fs::path project = project_of(fs::current_path());
  request.is_narrowed = !line.operands().empty();
  if (!request.is_narrowed) {
    request.versions = stored_versions(cache);
    prefer_copies_in(project, request.versions);
    // Whoever names a cache that has nothing of this project means all of it.
    const auto is_own = [&](const StoredVersion& each) { return is_inside(each.path, project); };
    if (all || (line.names_cache() && std::ranges::none_of(request.versions, is_own))) return;
    request.is_narrowed = keep_own_project(project, request.versions, "the cache holds templates",
                                           "name the templates to dump, or give --all");
  }
  for (const std::string& operand : line.operands()) {
    std::vector<StoredVersion> versions = require_versions(cache, operand);
    if (!names_file(operand)) {
      prefer_copies_in(project, versions);
      if (!all) {
        keep_own_project(project, versions, fmt::format("'{}' names templates", operand),
                         "give a path, or --all");
      }
    }
    std::ranges::move(versions, std::back_inserter(request.versions));
  }
}

// Also where the shell has sent stdout to a file.
fs::path folder_for(const std::string& output) {
  std::error_code unknown;
  const fs::path file = output.empty() ? "/proc/self/fd/1" : output;
  if (is_stream(file) && !fs::is_regular_file(file, unknown)) return fs::current_path();
  const fs::path place = fs::weakly_canonical(fs::absolute(file), unknown);
  return unknown ? fs::current_path() : place.parent_path();
}

// The text itself or, if git has left a conflict in it, its two sides.
std::vector<std::string> sides_of(const std::string& text) {
  if (text.find("\n<<<<<<< ") == std::string::npos) return {text};
  std::string ours;
  std::string theirs;
  char marker = '>';
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("<<<<<<<") || line.starts_with("|||||||") || line.starts_with("=======") ||
        line.starts_with(">>>>>>>")) {
      marker = line.front();
      continue;
    }
    if (marker == '>' || marker == '<') ours.append(line) += '\n';
    if (marker == '>' || marker == '=') theirs.append(line) += '\n';
  }
  return {ours, theirs};
}

// Whether `old` is a dump. Throws InputError if it is one that `text` would take something from.
bool check_for_losses(const std::string& output, const std::string& old, const std::string& text) {
  if (!trim(old).starts_with('{')) return false;
  const TemporaryFolder folder;
  const auto opened = [&](const std::string& dump) {
    write_file(folder.path() / "dump.json", dump);
    return Cache(folder.path() / "dump.json", Cache::Access::read);
  };
  const Cache after = opened(text);
  for (const std::string& side : sides_of(old)) {
    storage::Losses lost;
    try {
      lost = losses_between(opened(side), after);
    } catch (const storage::CacheError&) {
      return false;
    }
    if (lost.verdicts == 0 && lost.faults == 0) continue;
    throw InputError(fmt::format("'{}' holds {} that this dump would drop", output,
                                 lost.verdicts != 0 ? cli::count_of(lost.verdicts, "verdict")
                                                    : cli::count_of(lost.faults, "failure")),
                     fmt::format("to keep them, take it in with 'tuner cache merge {}' and dump "
                                 "all of its templates; or replace it with --force",
                                 output));
  }
  return true;
}

}  // namespace

void cache_dump(const Arguments& arguments) {
  CommandLine line("cache dump [TEMPLATE...] [options]",
                   "Writes the cache as JSON that diffs well. 'tuner cache merge' takes it in "
                   "again, and\ncommands that only read accept it as their --cache.");
  std::string output;
  bool force = false;
  bool all = false;
  DumpRequest request;
  line.output_option("FILE", output, force);
  line.flag("verdicts", request.verdicts_only, "keep only what export and query need");
  line.flag("all", all, "take other projects' templates too");
  line.cache_option();
  if (!line.parse(arguments, 0, any_number)) return;
  const fs::path path = line.cache_path();
  std::error_code missing;
  if (!fs::exists(path, missing) && !missing) {
    throw NoResult(fmt::format("there is no cache at '{}'", path.string()),
                   "'tuner run' makes one");
  }
  const Cache cache(path, Cache::Access::read);
  choose_versions(cache, line, all, request);
  request.folder = folder_for(output);
  const std::string text = portable_dump(cache, request);
  if (output.empty()) return print(text);

  std::vector<fs::path> inputs = inputs_of(path);
  for (const StoredVersion& version : request.versions) inputs.emplace_back(version.path);
  const OutputKind kind{"a dump", Checksum::none, [&](const std::string& old) {
                          return check_for_losses(output, old, text);
                        }};
  write_output({output, text, kind}, force, inputs);
  if (line.json()) print_json({{"output", output}, {"bytes", text.size()}});
}

}  // namespace tuner::cli
