#include "tuner/results/sharing/portable_dump.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "tuner/results/sharing/portable_files.hpp"
#include "tuner/results/sharing/private_folders.hpp"
#include "tuner/results/sharing/project.hpp"

namespace tuner {
namespace {

using Details = nlohmann::ordered_json;

std::string hidden_in_details(const std::string& text, const PrivateFolders& folders) {
  constexpr int deepest = 64;
  bool changed = false;
  const auto hide = [&](int depth, Details::parse_event_t event, Details& value) {
    if (event != Details::parse_event_t::value || !value.is_string()) return depth < deepest;
    const std::string hidden = folders.hidden_in(value.get_ref<const std::string&>());
    changed = changed || value != hidden;
    value = hidden;
    return true;
  };
  const Details details = Details::parse(text, hide, false);
  return changed && !details.is_discarded()
             ? details.dump(-1, ' ', false, Details::error_handler_t::replace)
             : text;
}

void hide_in_results(storage::TaskResults& results, const PrivateFolders& folders) {
  for (storage::Measurement& measurement : results.measurements)
    measurement.message = folders.hidden_in(measurement.message);
  if (!results.verdict) return;
  results.verdict->details = hidden_in_details(results.verdict->details, folders);
  results.code = folders.hidden_in(std::move(results.code));
}

}  // namespace

std::string portable_dump(const storage::Cache& cache, const DumpRequest& request) {
  const std::filesystem::path& folder = request.folder;
  struct Chosen {
    std::string path;
    PrivateFolders folders;
  };
  std::map<std::pair<std::string, std::string>, Chosen> chosen;  // By name and key.
  for (const StoredVersion& version : request.versions) {
    Chosen& entry = chosen[{version.name, version.key}];
    entry.path = portable_path(version.path, folder);
    for (const std::string& path : cache.paths(version.name)) entry.folders.add(path);
  }
  storage::DumpFilter filter{.verdicts_only = request.verdicts_only};
  // Unless it is narrowed, a dump also has the devices of which only the ceilings are stored.
  if (request.is_narrowed) {
    filter.takes = [&](const std::string& name, const std::string& key) {
      return chosen.contains({name, key});
    };
  }
  filter.edit_source = [&](storage::Source& source) {
    Chosen& entry = chosen[{source.name, source.key}];
    entry.folders.add(source);
    source.files = portable_files(source, entry.folders);
    source.path = entry.path.empty() ? portable_path(source.path, folder) : entry.path;
  };
  filter.edit_results = [&](storage::TaskResults& results) {
    hide_in_results(results, chosen[{results.task.template_name, results.task.source_key}].folders);
  };
  return cache.dump(filter);
}

}  // namespace tuner
