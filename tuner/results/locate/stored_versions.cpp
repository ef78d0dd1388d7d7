#include "tuner/results/locate/stored_versions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/language/key.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

bool is_on_disk(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// The key of the file's version. If a header or a data file is out of reach just now, the keys of
// all with the same text.
std::set<std::string> keys_at(const fs::path& path, const std::vector<storage::Source>& sources) {
  std::set<std::string> keys;
  if (!is_on_disk(path)) return keys;
  std::string text;
  try {
    text = read_file(path, limits::file_bytes);
    keys.insert(source_key(parse_text(text, path)));
  } catch (const InputError&) {
    for (const storage::Source& source : sources) {
      if (!source.files.empty() && source.files.front().contents == text) keys.insert(source.key);
    }
  }
  return keys;
}

std::vector<StoredVersion> versions_named(const storage::Cache& cache, const std::string& name,
                                          const std::string& also_at = {}) {
  const std::vector<storage::Source> sources = cache.sources(name);
  std::vector<StoredVersion> versions;
  versions.reserve(sources.size());
  for (const storage::Source& source : sources) versions.push_back({name, source.key, source.path});
  std::vector<std::string> paths = cache.paths(name);
  if (std::ranges::count(paths, also_at) == 0) paths.push_back(also_at);
  for (const std::string& path : paths) {
    const std::set<std::string> keys = keys_at(path, sources);
    for (StoredVersion& version : versions) {
      if (keys.contains(version.key)) version.on_disk.push_back(path);
    }
  }
  return versions;
}

// For a file that is gone, or was never on this machine.
std::string stored_path_for(const std::string& operand, const std::string& absolute,
                            const std::vector<StoredVersion>& versions) {
  const std::string ending = fs::path(operand).lexically_normal();
  std::set<std::string> paths;
  for (const StoredVersion& version : versions) {
    if (version.path == absolute) return absolute;
    if (version.path == ending || version.path.ends_with('/' + ending)) paths.insert(version.path);
  }
  if (paths.size() < 2) return paths.empty() ? absolute : *paths.begin();
  throw InputError(
      fmt::format("there is no file '{}' here, and the cache knows {} such", operand, paths.size()),
      "give the path of one: " + join(std::vector(paths.begin(), paths.end()), ", "));
}

}  // namespace

std::vector<StoredVersion> stored_versions(const storage::Cache& cache) {
  std::vector<StoredVersion> versions;
  for (const std::string& name : cache.template_names())
    std::ranges::move(versions_named(cache, name), std::back_inserter(versions));
  return versions;
}

bool names_file(const std::string& operand) {
  return operand.ends_with(".kt") || operand.find('/') != std::string::npos;
}

std::vector<StoredVersion> select_versions(const storage::Cache& cache,
                                           const std::string& operand) {
  if (!names_file(operand)) return versions_named(cache, operand);
  std::error_code ignored;
  std::string path = fs::weakly_canonical(fs::absolute(operand, ignored), ignored);
  std::vector<StoredVersion> versions = versions_named(cache, fs::path(operand).stem(), path);
  if (!is_on_disk(path)) path = stored_path_for(operand, path, versions);
  std::erase_if(versions, [&](const StoredVersion& version) {
    return version.path != path && std::ranges::count(version.on_disk, path) == 0;
  });
  for (StoredVersion& version : versions) version.path = path;
  return versions;
}

}  // namespace tuner
