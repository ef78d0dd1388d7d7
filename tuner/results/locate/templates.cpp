#include "tuner/results/locate/templates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/language/key.hpp"
#include "tuner/language/parse.hpp"
#include "tuner/results/records.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view bundled_folder = "<bundled>";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

std::optional<Template> load_bundled(const std::string& name, const SourceFlags& flags) {
  const std::string file = name.ends_with(".kt") ? name : name + ".kt";
  const std::string_view text = embedded_text(bundled_templates(), file);
  if (text.empty()) return std::nullopt;
  return parse_text(text, fs::path(bundled_folder) / file, flags);
}

bool is_bare(const std::string& operand) {
  return !operand.ends_with(".kt") && operand.find('/') == std::string::npos;
}

// From its file if that is still there, so that an edit is never answered from old results.
KeyedTemplate load_stored(const storage::Source& source, const SourceFlags& flags) {
  if (is_file(source.path)) return keyed(parse_file(source.path, flags));
  return {template_from(source), source.key};
}

}  // namespace

KeyedTemplate keyed(Template kt) {
  std::string key = source_key(kt);
  return {std::move(kt), std::move(key)};
}

Template load_template(const std::string& path, const NoticeSink& notice,
                       const SourceFlags& flags) {
  if (is_file(path)) return parse_file(path, flags);
  if (!path.ends_with(".kt") && is_file(path + ".kt")) return parse_file(path + ".kt", flags);
  if (auto bundled = load_bundled(path, flags)) {
    notice(fmt::format("there is no file {} here, so this is the bundled template", path));
    return std::move(*bundled);
  }
  std::error_code ignored;
  if (fs::exists(path, ignored)) return parse_file(path, flags);  // Says what is wrong with it.
  std::vector<std::string> names;
  for (const EmbeddedFile& file : bundled_templates()) names.emplace_back(file.name);
  throw InputError(fmt::format("there is no template '{}'", path),
                   "the bundled ones are " + join(names, ", "));
}

bool may_be_stored(const std::string& operand) {
  if (is_bare(operand)) return !is_file(operand + ".kt");
  return fs::path(operand).has_parent_path() && !is_file(operand);
}

std::optional<KeyedTemplate> stored_template(const std::string& operand,
                                             const storage::Cache& cache,
                                             const SourceFlags& flags) {
  const std::string name = is_bare(operand) ? operand : fs::path(operand).stem().string();
  const std::vector<storage::Source> versions = cache.sources(name);  // The latest first.
  std::set<std::string> paths;
  for (const storage::Source& version : versions) paths.insert(version.path);
  if (is_bare(operand) && paths.size() == 1) return load_stored(versions.front(), flags);
  if (paths.size() < 2) return std::nullopt;
  if (is_bare(operand)) {
    throw InputError(
        fmt::format("the cache knows {} templates called {}", paths.size(), name),
        "give the path of one: " + join(std::vector(paths.begin(), paths.end()), ", "));
  }
  std::error_code ignored;
  const std::string absolute = fs::weakly_canonical(fs::absolute(operand, ignored), ignored);
  const auto found = std::ranges::find_if(versions, [&](const storage::Source& version) {
    return version.path == operand || version.path == absolute;
  });
  return found == versions.end() ? std::nullopt : std::optional(load_stored(*found, flags));
}

KeyedTemplate find_template(const std::string& operand, const storage::Cache& cache,
                            const NoticeSink& notice, const SourceFlags& flags) {
  if (may_be_stored(operand)) {
    if (auto stored = stored_template(operand, cache, flags)) return std::move(*stored);
    if (is_bare(operand) && !is_file(operand))
      throw NoResult(fmt::format("nothing is stored for {}", operand),
                     "`tuner cache list` shows what is");
  }
  return keyed(load_template(operand, notice, flags));
}

}  // namespace tuner
